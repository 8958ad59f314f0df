TESTS += tests/package/arguments.sh tests/package/install.sh tests/package/layout.sh tests/package/manual.sh
EXTRA_DIST += tests/package/arguments.sh tests/package/install.sh tests/package/layout.sh tests/package/manual.sh

if TOOLS
TESTS += tests/package/shell_examples.sh
endif
EXTRA_DIST += tests/package/shell_examples.sh tests/package/shell_examples.awk tests/package/app.c
