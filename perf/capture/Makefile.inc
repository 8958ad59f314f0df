CORE_BENCHMARKS = perf/capture/speed.sh perf/capture/malloc.sh perf/capture/ticks.sh perf/capture/safety.sh perf/capture/threads.sh \
	perf/capture/slowdown.sh perf/capture/startup.sh
BENCHMARKS += $(CORE_BENCHMARKS)
EXTRA_DIST += $(CORE_BENCHMARKS) perf/capture/contest.sh perf/capture/contest.c perf/capture/contest.h perf/capture/descend.c \
	perf/capture/descend.h perf/capture/every_malloc.c perf/capture/every_tick.c perf/capture/safety.c \
	perf/capture/opener.c perf/capture/slowdown.c perf/capture/speed.c perf/capture/threads.c
