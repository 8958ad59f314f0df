tools_libtools_la_SOURCES += tools/stack/core.c tools/stack/core.h tools/stack/live.c tools/stack/live.h \
	tools/stack/show.c tools/stack/show.h tools/stack/survey.c tools/stack/survey.h \
	tools/stack/descendants.c tools/stack/descendants.h tools/stack/mutex.c tools/stack/mutex.h
tools_fastunwind_SOURCES += tools/cli/stack.c
dist_man_MANS += man/fastunwind-stack.1 man/fastunwind-stack.5
BENCHMARKS += perf/stack.sh
EXTRA_DIST += perf/stack.sh perf/stack_pauses.c perf/stack_threads.py
