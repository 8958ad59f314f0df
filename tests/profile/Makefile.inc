profile_scripts = tests/profile/attach.sh tests/profile/cpu.sh tests/profile/fuzz.sh tests/profile/perf_data.sh \
	tests/profile/session.sh tests/profile/signals.sh tests/profile/wall.sh
EXTRA_DIST += $(profile_scripts) tests/fuzz/perf_data.c tests/profile/common.sh tests/profile/compare_stacks.py \
	tests/profile/programs/buffer.c tests/profile/programs/burn.h \
	tests/profile/programs/busy.go tests/profile/programs/crowd.c \
	tests/profile/programs/deep.c tests/profile/programs/habits.c tests/profile/programs/host.c \
	tests/profile/programs/perf_access.c tests/profile/programs/pingpong.c \
	tests/profile/programs/plugin.c tests/profile/programs/reader.c \
	tests/profile/programs/stale.c tests/profile/programs/starter.c \
	tests/profile/programs/server.c tests/profile/programs/signals.c tests/profile/programs/sleeper.c \
	tests/profile/programs/split.c tests/profile/programs/threads.c tests/profile/programs/waits.c \
	tests/profile/programs/without_events.c tests/profile/programs/yielders.c

if TOOLS
TESTS += $(profile_scripts)
endif

EXTRA_DIST += perf/attach.sh perf/profile.sh perf/profile/alternate.c perf/profile/shares.py perf/profile/stolen.c \
	perf/profile/stopwatch.c
if TOOLS
BENCHMARKS += perf/attach.sh perf/profile.sh
endif
