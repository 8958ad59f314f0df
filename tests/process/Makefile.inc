if TOOLS
TESTS += tests/process/live.sh tests/process/core.sh tests/process/hangs.sh tests/process/generated.sh
endif
EXTRA_DIST += tests/process/common.sh tests/process/core.sh tests/process/live.sh tests/process/meddle.c \
	tests/process/plugin.c tests/process/subject.c tests/fuzz/core.c tests/fixtures/stack-v1.json \
	tests/process/generated.sh tests/process/hangs.sh tests/process/jit.c tests/process/locks.c \
	tests/fuzz/code_lists.c

include tests/modules/Makefile.inc
