tools_fastunwind_SOURCES += tools/cli/stack.c
tools_libtools_la_SOURCES += tools/process/core.c tools/process/core.h tools/process/core_file.c \
	tools/process/core_file.h tools/process/layout.c tools/process/layout.h tools/process/live.c \
	tools/process/live.h tools/process/modules.c tools/process/modules.h tools/process/pause.c \
	tools/process/pause.h tools/process/proc.c tools/process/proc.h tools/process/registers.c \
	tools/process/registers.h tools/process/show.c tools/process/show.h tools/process/survey.c \
	tools/process/survey.h tools/process/target.c tools/process/target.h tools/process/maps.c \
	tools/process/maps.h
dist_man_MANS += man/fastunwind-stack.1 man/fastunwind-stack.5
BENCHMARKS += perf/stack.sh
EXTRA_DIST += perf/stack.sh perf/stack_pauses.c perf/stack_threads.py
