# meson setup --native-file fastunwind.ini build && meson compile -C build
project('embed', 'c')

show = shared_library('show', 'show.c', dependencies: dependency('fastunwind'))
executable('app', 'app.c', link_with: show)
