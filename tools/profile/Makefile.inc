tools_libtools_la_SOURCES += tools/profile/profile.c tools/profile/profile.h
tools_fastunwind_SOURCES += tools/cli/profile.c
dist_man_MANS += man/fastunwind-profile.1
