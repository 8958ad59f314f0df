TESTS += tests/modules/headers.sh
if TOOLS
TESTS += tests/modules/kinds.sh tests/modules/tables.sh
endif
EXTRA_DIST += tests/modules/edit.py tests/modules/headers.sh tests/modules/host.c tests/modules/kinds.sh \
	tests/modules/opener.c tests/modules/tables.sh tests/modules/work.c
