tools_libtools_la_SOURCES += tools/tables/runtimes/go.c tools/tables/runtimes/go.h tools/tables/runtimes/go_aarch64.c \
	tools/tables/runtimes/go_function.h tools/tables/runtimes/go_x86_64.c
dist_man_MANS += man/fastunwind-runtimes.7
BENCHMARKS += perf/runtimes/shares.sh
EXTRA_DIST += perf/runtimes/shares.sh perf/runtimes/reach.c perf/runtimes/work.go perf/runtimes/Work.java \
	perf/runtimes/fiber.cc
