if TOOLS
TESTS += tests/link/linkers.sh tests/link/commands.sh tests/link/own_tables.sh
endif
EXTRA_DIST += tests/link/linkers.sh tests/link/commands.sh tests/link/own_tables.sh tests/link/probe.c \
	tests/link/opener.c
