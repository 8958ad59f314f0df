CORE_BENCHMARKS = perf/core/speed.sh perf/core/malloc.sh perf/core/ticks.sh perf/core/safety.sh perf/core/threads.sh \
	perf/core/startup.sh perf/core/jit.sh
BENCHMARKS += $(CORE_BENCHMARKS)
EXTRA_DIST += $(CORE_BENCHMARKS) perf/core/contest.sh perf/core/contest.c perf/core/contest.h perf/core/descend.c \
	perf/core/descend.h perf/core/every_malloc.c perf/core/every_tick.c perf/core/reach.c perf/core/safety.c \
	perf/core/speed.c perf/core/threads.c
