profile_scripts = tests/profile/cpu.sh tests/profile/session.sh tests/profile/wall.sh
EXTRA_DIST += $(profile_scripts) tests/profile/common.sh tests/profile/programs/burn.h tests/profile/programs/host.c \
	tests/profile/programs/plugin.c tests/profile/programs/signals.c tests/profile/programs/sleeper.c \
	tests/profile/programs/split.c tests/profile/programs/threads.c tests/profile/programs/waits.c \
	tests/profile/programs/without_events.c

if TOOLS
TESTS += $(profile_scripts)
endif

EXTRA_DIST += perf/profile.sh perf/profile/alternate.c perf/profile/stopwatch.c
if TOOLS
BENCHMARKS += perf/profile.sh
endif
