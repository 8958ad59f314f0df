if TOOLS
TESTS += tests/harmless/signals.sh tests/harmless/resources.sh tests/harmless/children.sh tests/harmless/cpython.sh \
	tests/harmless/loader.sh
endif

EXTRA_DIST += tests/harmless/common.sh tests/harmless/signals.sh tests/harmless/resources.sh \
	tests/harmless/children.sh tests/harmless/cpython.sh tests/harmless/subject.c tests/harmless/sandboxed.c \
	tests/harmless/loader.sh tests/harmless/plugins.c
