TESTS += tests/package/arguments.sh tests/package/install.sh tests/package/manual.sh
EXTRA_DIST += tests/package/arguments.sh tests/package/install.sh tests/package/manual.sh
