# All of libfastunwind. The tools and the unit tests link this, to reach its hidden functions.
noinst_LTLIBRARIES += lib/libcore.la
lib_libcore_la_SOURCES = lib/core/base/compiler.h lib/core/base/sized.h lib/core/base/hash.c lib/core/base/hash.h

lib_LTLIBRARIES += lib/libfastunwind.la
include_HEADERS += lib/include/fastunwind.h
lib_libfastunwind_la_SOURCES =
lib_libfastunwind_la_LIBADD = lib/libcore.la
lib_libfastunwind_la_LDFLAGS = $(RESIDENT_LDFLAGS) -version-info 2:0:1 \
	-Wl,--version-script=$(top_srcdir)/lib/libfastunwind.map
EXTRA_DIST += lib/libfastunwind.map

include lib/core/arch/Makefile.inc
include lib/core/table/Makefile.inc
include lib/core/cfi/Makefile.inc
include lib/core/image/Makefile.inc
include lib/core/walk/Makefile.inc
include lib/self/space/Makefile.inc
include lib/self/capture/Makefile.inc
include lib/setup/Makefile.inc
include lib/core/depot/Makefile.inc
include lib/self/crash/Makefile.inc
include lib/self/threads/Makefile.inc
include lib/remote/Makefile.inc
include lib/shadow/Makefile.inc
include lib/compat/Makefile.inc
include lib/symbols/Makefile.inc
