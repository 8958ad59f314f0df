check_PROGRAMS += tests/depot/store
tests_depot_store_SOURCES = tests/depot/store.c
tests_depot_store_LDADD = lib/libcore.la $(UNIT_LIBS)
TESTS += tests/depot/store

dist_man_MANS += man/fuw_depot_create.3
