# Every test speaks TAP. Scripts find what was built through tests/support/tap.sh.
TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' CC='$(CC)' \
	CXX='$(CXX)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)';
EXTRA_DIST += tests/support/tap.sh tests/support/other_build.sh tests/support/fuzz.sh

# A unit test defines test_suite() and links this.
check_LTLIBRARIES += tests/support/libunit.la
tests_support_libunit_la_SOURCES = tests/support/unit.c tests/support/unit.h
UNIT_LIBS = tests/support/libunit.la $(CHECK_LIBS)

include tests/capture/Makefile.inc
include tests/tables/Makefile.inc
include tests/derive/Makefile.inc
include tests/link/Makefile.inc
include tests/package/Makefile.inc
include tests/scenarios/Makefile.inc
include tests/trees/Makefile.inc
include tests/depot/Makefile.inc
include tests/shadow/Makefile.inc
include tests/crash/Makefile.inc
include tests/thread/Makefile.inc
include tests/symbols/Makefile.inc
include tests/compat/Makefile.inc
include tests/snapshot/Makefile.inc
include tests/process/Makefile.inc
include tests/report/Makefile.inc
include tests/heap/Makefile.inc
include tests/profile/Makefile.inc
include tests/ports/Makefile.inc
