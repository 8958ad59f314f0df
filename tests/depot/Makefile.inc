check_PROGRAMS += tests/depot/store tests/depot/capture
tests_depot_store_SOURCES = tests/depot/store.c
tests_depot_store_LDADD = lib/libcore.la $(UNIT_LIBS)
tests_depot_capture_SOURCES = tests/depot/capture.c
tests_depot_capture_LDADD = lib/libfastunwind.la $(UNIT_LIBS)
TESTS += tests/depot/store tests/depot/capture

dist_man_MANS += man/fuw_depot_create.3

BENCHMARKS += perf/depot.sh
EXTRA_DIST += perf/depot.sh perf/depot_malloc.c perf/depot_repeat.c
