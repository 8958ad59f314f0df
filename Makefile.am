# One make for the whole tree. Each folder's fragment adds to the lists that start empty here.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(top_srcdir)/lib/include -I$(top_srcdir)/lib -I$(top_srcdir)/tools \
	-I$(top_srcdir) $(DWARF_CFLAGS) -DFUW_TABLE_DIR='"$(tabledir)"'
AM_CFLAGS = -std=gnu11 -Wall -Wextra -fvisibility=hidden -fasynchronous-unwind-tables -fno-plt -pthread
AM_CXXFLAGS = -Wall -Wextra -pthread
tabledir = $(pkglibdir)/tables

# For libraries that captures run in: no lazy binding, and never unloaded.
RESIDENT_LDFLAGS = -Wl,-z,now -Wl,-z,nodelete

# Static libraries hold position-independent code too, so libtool need not compile each file twice.
%.lo: AM_LIBTOOLFLAGS = --tag=disable-static

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
lib_LTLIBRARIES =
pkglib_LTLIBRARIES =
check_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
TESTS =
BENCHMARKS =
EXTRA_DIST = LICENSE ARCHITECTURE.md perf/README.md perf/chart.svg

include lib/Makefile.inc
include tools/Makefile.inc
include tests/Makefile.inc
include perf/Makefile.inc
include man/Makefile.inc
include package/Makefile.inc
