include_HEADERS += lib/include/fastunwind-snapshot.h
lib_libcore_la_SOURCES += lib/remote/module.c lib/remote/module.h lib/remote/rules.c lib/remote/rules.h \
	lib/remote/space.c lib/remote/unwinder.c lib/remote/unwinder.h
dist_man_MANS += man/fuw_unwinder_create.3
BENCHMARKS += perf/snapshot.sh
EXTRA_DIST += perf/snapshot.sh perf/snapshot.c
