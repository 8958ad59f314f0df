if TOOLS
TESTS += tests/symbols/formats.sh tests/symbols/files.sh tests/symbols/filter.sh tests/symbols/library.sh
TESTS += tests/symbols/fuzz.sh tests/symbols/other_names.sh tests/symbols/go.sh tests/symbols/debuginfod.sh
TESTS += tests/symbols/shortage.sh tests/symbols/recording.sh tests/symbols/generated.sh tests/symbols/loaded.sh
TESTS += tests/symbols/jit tests/symbols/shorten
check_PROGRAMS += tests/symbols/jit tests/symbols/shorten tests/symbols/contained
tests_symbols_jit_LDADD = $(TOOLS_LIBS) $(UNIT_LIBS)
tests_symbols_shorten_LDADD = $(TOOLS_LIBS) $(UNIT_LIBS)
tests_symbols_contained_LDADD = $(TOOLS_LIBS)
BENCHMARKS += perf/symbols.sh perf/symbol_parsers.sh
endif

EXTRA_DIST += perf/symbols.sh perf/symbol_parsers.sh perf/symbol_parsers.c \
	tests/symbols/common.sh tests/symbols/compare.py tests/symbols/files.sh tests/symbols/filter.sh \
	tests/symbols/formats.sh tests/symbols/fuzz.sh tests/symbols/library.sh tests/symbols/in_process.c \
	tests/symbols/logger.c tests/symbols/other.c tests/symbols/sample.c tests/symbols/sample.h \
	tests/symbols/templates.cc tests/fuzz/symbolize_dwarf.c tests/fuzz/symbolize_log.c \
	tests/fixtures/symbolize-v1.json tests/fixtures/symbolize-v1.txt \
	tests/symbols/other_names.sh tests/symbols/go.sh tests/symbols/callers.go tests/symbols/debuginfod.sh \
	tests/symbols/asker.c tests/symbols/shortage.sh tests/symbols/starve.c tests/symbols/recording.sh \
	tests/symbols/generated.sh tests/symbols/loaded.sh tests/symbols/loaded.c tests/symbols/seeds.py \
	tests/fuzz/names.c tests/symbols/weights.c man/examples/leaks.c man/examples/sample.c \
	man/examples/print_stack.c man/examples/symbolize.c
