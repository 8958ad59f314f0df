# All of libfastunwind. The tools and the unit tests link this, to reach its hidden functions.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_SOURCES = lib/base/compiler.h lib/base/sized.h lib/base/hash.c lib/base/hash.h

lib_LTLIBRARIES += lib/libfastunwind.la
include_HEADERS += lib/include/fastunwind.h
lib_libfastunwind_la_SOURCES =
lib_libfastunwind_la_LIBADD = lib/libcore.la
lib_libfastunwind_la_LDFLAGS = $(RESIDENT_LDFLAGS) -version-info 1:0:0 \
	-Wl,--version-script=$(top_srcdir)/lib/libfastunwind.map
EXTRA_DIST += lib/libfastunwind.map

include lib/arch/Makefile.inc
include lib/table/Makefile.inc
include lib/cfi/Makefile.inc
include lib/image/Makefile.inc
include lib/walk/Makefile.inc
include lib/local/Makefile.inc
include lib/setup/Makefile.inc
include lib/depot/Makefile.inc
include lib/report/Makefile.inc
include lib/thread/Makefile.inc
include lib/snapshot/Makefile.inc
include lib/shadow/Makefile.inc
include lib/compat/Makefile.inc
include lib/symbols/Makefile.inc
