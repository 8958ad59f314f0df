TESTS += tests/trees/trees.sh
EXTRA_DIST += tests/trees/trees.sh tests/trees/tree.h tests/trees/driver.c tests/trees/nodes.c tests/trees/twins.c
