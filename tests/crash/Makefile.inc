check_PROGRAMS += tests/crash/writer
TESTS += tests/crash/writer tests/crash/install.sh
tests_crash_writer_SOURCES = tests/crash/writer.c
tests_crash_writer_LDADD = lib/libcore.la $(UNIT_LIBS) -ldl

if TOOLS
TESTS += tests/crash/launch.sh tests/crash/run.sh
endif

EXTRA_DIST += tests/crash/expect.sh tests/crash/install.sh tests/crash/launch.sh tests/crash/run.sh \
	tests/crash/plugin.c tests/crash/throws.cc tests/crash/victim.c tests/fixtures/trace-v1.txt \
	tests/fixtures/run-v1.json \
	man/examples/crash_install.c man/examples/write_trace.c

include tests/harmless/Makefile.inc
