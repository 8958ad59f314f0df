tools_libtools_la_SOURCES += tools/launch/inspect.c tools/launch/launch.c tools/launch/launch.h tools/launch/preload.c \
	tools/launch/witness.c tools/launch/witness.h tools/preload/common/program.c
AM_CPPFLAGS += -DFUW_BINDIR='"$(bindir)"' -DFUW_LIBDIR='"$(libdir)"' -DFUW_PKGLIBDIR='"$(pkglibdir)"'

witnessdir = $(pkglibdir)
witness_PROGRAMS = tools/launch/signal-witness
tools_launch_signal_witness_SOURCES = tools/launch/witness_main.c
