tools_libtools_la_SOURCES += tools/link/arguments.c tools/link/arguments.h tools/link/leftovers.c \
	tools/link/leftovers.h tools/link/link.c tools/link/link.h tools/link/linked.c tools/link/linked.h \
	tools/link/move.c tools/link/move.h tools/link/replay.c tools/link/replay.h tools/link/room.c tools/link/room.h
tools_fastunwind_SOURCES += tools/cli/link.c
dist_man_MANS += man/fastunwind-link.1

# All that we install is linked through first-stage. m4/fuw_tables.m4 defines libtool's tag TABLE.
if OWN_TABLES
noinst_PROGRAMS += tools/link/first-stage
tools_link_first_stage_SOURCES = tools/link/first_stage.c
tools_link_first_stage_LDADD = $(TOOLS_LIBS)

$(bin_PROGRAMS) $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES): | tools/link/first-stage$(EXEEXT)
$(bin_PROGRAMS): private CCLD = tools/link/first-stage $(CC)
$(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES): private AM_LIBTOOLFLAGS = --tag=TABLE
endif
