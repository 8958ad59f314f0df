if TOOLS
TESTS += tests/modules/kinds.sh tests/modules/tables.sh
endif
EXTRA_DIST += tests/modules/host.c tests/modules/kinds.sh tests/modules/tables.sh tests/modules/work.c
