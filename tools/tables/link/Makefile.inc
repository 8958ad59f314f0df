tools_libtools_la_SOURCES += tools/tables/link/arguments.c tools/tables/link/arguments.h tools/tables/link/leftovers.c \
	tools/tables/link/leftovers.h tools/tables/link/link.c tools/tables/link/link.h tools/tables/link/linked.c tools/tables/link/linked.h \
	tools/tables/link/move.c tools/tables/link/move.h tools/tables/link/replay.c tools/tables/link/replay.h tools/tables/link/room.c tools/tables/link/room.h
tools_fastunwind_SOURCES += tools/cli/link.c
dist_man_MANS += man/fastunwind-link.1

# All that we install is linked through first-stage. m4/fuw_tables.m4 defines libtool's tag TABLE.
if OWN_TABLES
noinst_PROGRAMS += tools/tables/link/first-stage
tools_tables_link_first_stage_SOURCES = tools/tables/link/first_stage.c
tools_tables_link_first_stage_LDADD = $(TOOLS_LIBS)

$(bin_PROGRAMS) $(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES): | tools/tables/link/first-stage$(EXEEXT)
$(bin_PROGRAMS): private CCLD = tools/tables/link/first-stage $(CC)
$(lib_LTLIBRARIES) $(pkglib_LTLIBRARIES): private AM_LIBTOOLFLAGS = --tag=TABLE
endif
