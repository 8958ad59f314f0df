tools_libtools_la_SOURCES += tools/target/catalog.c tools/target/catalog.h tools/target/core_file.c \
	tools/target/copies.c tools/target/copies.h \
	tools/target/core_file.h tools/target/find_file.c tools/target/frames.c tools/target/frames.h \
	tools/target/layout.c tools/target/layout.h tools/target/mappings.c tools/target/mappings.h tools/target/maps.c \
	tools/target/maps.h tools/target/module_file.h tools/target/pause.c tools/target/pause.h \
	tools/target/placement.c tools/target/proc.c tools/target/proc.h tools/target/registers.c \
	tools/target/registers.h tools/target/state.h tools/target/tables.c tools/target/target.c tools/target/target.h \
	tools/target/walk.c tools/target/frame_size.c tools/target/frame_size.h
tools_libtools_la_SOURCES += tools/target/jit_files.c tools/target/code_lists.c tools/target/code_lists.h \
	tools/target/generated.c tools/target/generated.h tools/target/runtimes.c tools/target/runtimes.h
tools_libtools_la_SOURCES += tools/target/code_cache.c tools/target/code_cache.h tools/target/hotspot.c \
	tools/target/hotspot.h tools/target/luajit.c tools/target/luajit.h
tools_libtools_la_SOURCES += tools/target/core_target.c tools/target/core_target.h tools/target/unpack.c \
	tools/target/unpack.h
tools_libtools_la_SOURCES += tools/target/calls.c tools/target/calls.h
