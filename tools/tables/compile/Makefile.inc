tools_libtools_la_SOURCES += tools/tables/compile/batch.c tools/tables/compile/batch.h tools/tables/compile/collect.c \
	tools/tables/compile/collect.h tools/tables/compile/compile.c tools/tables/compile/compile.h tools/tables/compile/dependencies.c \
	tools/tables/compile/encode.c tools/tables/compile/encode.h tools/tables/compile/functions.c tools/tables/compile/gather.c \
	tools/tables/compile/loader_folders.c tools/tables/compile/loader_folders.h tools/tables/compile/paths.c tools/tables/compile/paths.h \
	tools/tables/compile/reference.c tools/tables/compile/reference.h tools/tables/compile/source.c tools/tables/compile/source.h \
	tools/tables/compile/stored.c tools/tables/compile/stored.h tools/tables/compile/verify.c tools/tables/compile/verify.h
tools_fastunwind_SOURCES += tools/cli/compile.c tools/cli/dump.c tools/cli/verify.c
dist_man_MANS += man/fastunwind-compile.1 man/fastunwind-dump.1 man/fastunwind-table.5 man/fastunwind-verify.1
BENCHMARKS += perf/tables.sh
EXTRA_DIST += perf/tables.sh
