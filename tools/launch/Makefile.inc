tools_libtools_la_SOURCES += tools/launch/inspect.c tools/launch/launch.c tools/launch/launch.h tools/launch/preload.c
AM_CPPFLAGS += -DFUW_BINDIR='"$(bindir)"' -DFUW_LIBDIR='"$(libdir)"' -DFUW_PKGLIBDIR='"$(pkglibdir)"'
