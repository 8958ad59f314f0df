if TOOLS
TESTS += tests/heap/command.sh tests/heap/counts.sh tests/heap/lives.sh tests/heap/memcheck.sh
BENCHMARKS += perf/heap.sh
endif
EXTRA_DIST += tests/heap/command.sh tests/heap/counts.sh tests/heap/lives.sh tests/heap/memcheck.sh \
	tests/heap/blocks.c tests/heap/common.sh tests/heap/lives.c tests/heap/operators.cc tests/heap/own_malloc.c \
	tests/heap/plugin.c tests/heap/subject.h perf/heap.sh perf/heap_threads.c
