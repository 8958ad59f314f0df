tools_libtools_la_SOURCES += tools/sources/wall/code_map.c tools/sources/wall/code_map.h \
	tools/sources/wall/frame_size.c tools/sources/wall/frame_size.h tools/sources/wall/threads.c \
	tools/sources/wall/threads.h tools/sources/wall/waiting.c tools/sources/wall/waiting.h \
	tools/sources/wall/watch.c tools/sources/wall/watch.h
