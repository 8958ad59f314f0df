check_PROGRAMS += tests/snapshot/unwinder
TESTS += tests/snapshot/unwinder tests/snapshot/replay.sh
tests_snapshot_unwinder_LDADD = lib/libfastunwind.la $(UNIT_LIBS)
EXTRA_DIST += tests/snapshot/record.h tests/snapshot/replay.c tests/snapshot/replay.sh tests/snapshot/take.c \
	man/examples/walk_parent.c
