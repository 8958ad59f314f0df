TESTS += tests/compat/calls.sh tests/compat/exceptions.sh tests/compat/programs.sh tests/compat/scenarios.sh
BENCHMARKS += perf/compat.sh
EXTRA_DIST += tests/compat/calls.sh tests/compat/exceptions.sh tests/compat/programs.sh tests/compat/scenarios.sh \
	tests/compat/common.sh tests/compat/expect.h tests/compat/libunwind_api.h tests/compat/loader.c \
	tests/compat/panics.rs tests/compat/shapes.c tests/compat/shapes.h tests/compat/shared.c tests/compat/stacks.py \
	tests/compat/subject.c tests/compat/throws.cc tests/compat/transcript.c tests/compat/tuner.c tests/compat/walks.c \
	tests/fixtures/compat-stats-v1.txt man/examples/drop_in.c perf/compat.sh perf/compat.c

TESTS += tests/compat/generated.sh
EXTRA_DIST += tests/compat/generated.sh tests/compat/announces.c tests/compat/llvm_user.c tests/compat/neighbours.c

include tests/cxx/Makefile.inc
