HEAP_TESTS = tests/heap/bypass.sh tests/heap/command.sh tests/heap/counts.sh tests/heap/footprint.sh \
	tests/heap/growth.sh tests/heap/lives.sh tests/heap/memcheck.sh tests/heap/pointers.sh tests/heap/redis.sh \
	tests/heap/roots.sh tests/heap/sampling.sh
if TOOLS
TESTS += $(HEAP_TESTS)
BENCHMARKS += perf/heap.sh perf/heap_sample.sh
endif
EXTRA_DIST += $(HEAP_TESTS) tests/heap/blocks.c tests/heap/bypass.c tests/heap/common.sh tests/heap/footprint.c \
	tests/heap/growth.c tests/heap/lives.c tests/heap/operators.cc tests/heap/no_writes.c tests/heap/own_malloc.c tests/heap/plugin.c \
	tests/heap/pointers.c tests/heap/roots.c tests/heap/sampled.c tests/heap/subject.h perf/heap.sh \
	perf/heap_sample.sh perf/heap_threads.c
