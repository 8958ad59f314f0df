check_PROGRAMS += tests/tables/cfi tests/tables/unwind
TESTS += tests/tables/cfi tests/tables/unwind
tests_tables_cfi_SOURCES = tests/tables/cfi.c tests/tables/frames.h
tests_tables_cfi_LDADD = lib/libcore.la $(UNIT_LIBS)
tests_tables_unwind_SOURCES = tests/tables/unwind.c tests/tables/frames.h
tests_tables_unwind_LDADD = lib/libcore.la $(UNIT_LIBS)

TABLE_TESTS = tests/tables/aarch64.sh tests/tables/compile.sh tests/tables/dependencies.sh tests/tables/fuzz.sh \
	tests/tables/verify.sh
EXTRA_DIST += $(TABLE_TESTS) tests/tables/common.sh tests/tables/readelf_rows.py tests/tables/shapes.s \
	tests/fixtures/table-1.fuw tests/fixtures/table-1.txt tests/fuzz/cfi.c tests/fuzz/compile.c tests/fuzz/table.c \
	tests/fuzz/go_rows.c

if TOOLS
check_PROGRAMS += tests/tables/table tests/tables/falsify
TESTS += tests/tables/table $(TABLE_TESTS)
tests_tables_table_LDADD = $(TOOLS_LIBS) $(UNIT_LIBS)
tests_tables_falsify_LDADD = $(TOOLS_LIBS)
endif
