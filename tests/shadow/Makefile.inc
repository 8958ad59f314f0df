TESTS += tests/shadow/paths.sh
EXTRA_DIST += tests/shadow/paths.cc tests/shadow/paths.sh tests/shadow/probe.c tests/shadow/probe.h \
	man/examples/accesses.c

BENCHMARKS += perf/shadow.sh
EXTRA_DIST += perf/shadow.c perf/shadow.sh
