check_PROGRAMS += tests/runtimes/walker
TESTS += tests/runtimes/walker
tests_runtimes_walker_LDADD = lib/libcore.la $(UNIT_LIBS)

RUNTIME_TESTS = tests/runtimes/go.sh tests/runtimes/jits.sh tests/runtimes/native.sh
if TOOLS
TESTS += $(RUNTIME_TESTS)
endif
EXTRA_DIST += $(RUNTIME_TESTS) tests/runtimes/common.sh tests/runtimes/Levels.java tests/runtimes/levels.js \
	tests/runtimes/fiber.cc tests/runtimes/go/capture.c tests/runtimes/go/capture.h tests/runtimes/go/main.go \
	tests/runtimes/Ring.java tests/runtimes/traces.lua tests/fuzz/code_cache.c \
	tests/runtimes/idle.go tests/scenarios/cases/fiber_ends.c tests/scenarios/cases/leaf_without_rules.c \
	tests/scenarios/cases/proof_of_records.c tests/scenarios/cases/python_trampoline.c \
	tests/scenarios/cases/after_clone.c tests/scenarios/cases/streaming_mode.c
