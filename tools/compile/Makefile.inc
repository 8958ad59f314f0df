tools_libtools_la_SOURCES += tools/compile/batch.c tools/compile/batch.h tools/compile/collect.c \
	tools/compile/collect.h tools/compile/compile.c tools/compile/compile.h tools/compile/dependencies.c \
	tools/compile/encode.c tools/compile/encode.h tools/compile/functions.c tools/compile/gather.c \
	tools/compile/loader_folders.c tools/compile/loader_folders.h tools/compile/paths.c tools/compile/paths.h \
	tools/compile/reference.c tools/compile/reference.h tools/compile/source.c tools/compile/source.h \
	tools/compile/stored.c tools/compile/stored.h tools/compile/verify.c tools/compile/verify.h
tools_fastunwind_SOURCES += tools/cli/compile.c tools/cli/dump.c tools/cli/verify.c
dist_man_MANS += man/fastunwind-compile.1 man/fastunwind-dump.1 man/fastunwind-table.5 man/fastunwind-verify.1
BENCHMARKS += perf/tables.sh
EXTRA_DIST += perf/tables.sh
