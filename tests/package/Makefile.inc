TESTS += tests/package/install.sh tests/package/manual.sh
EXTRA_DIST += tests/package/install.sh tests/package/manual.sh
