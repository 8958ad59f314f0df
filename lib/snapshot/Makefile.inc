include_HEADERS += lib/include/fastunwind-snapshot.h
lib_libcore_la_SOURCES += lib/snapshot/module.c lib/snapshot/module.h lib/snapshot/rules.c lib/snapshot/rules.h \
	lib/snapshot/space.c lib/snapshot/unwinder.c lib/snapshot/unwinder.h
dist_man_MANS += man/fuw_unwinder_create.3
BENCHMARKS += perf/snapshot.sh
EXTRA_DIST += perf/snapshot.sh perf/snapshot.c
