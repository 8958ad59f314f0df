if TOOLS
TESTS += tests/symbols/formats.sh tests/symbols/files.sh tests/symbols/filter.sh tests/symbols/library.sh
TESTS += tests/symbols/fuzz.sh
BENCHMARKS += perf/symbols.sh
endif

EXTRA_DIST += perf/symbols.sh \
	tests/symbols/common.sh tests/symbols/compare.py tests/symbols/files.sh tests/symbols/filter.sh \
	tests/symbols/formats.sh tests/symbols/fuzz.sh tests/symbols/library.sh tests/symbols/in_process.c \
	tests/symbols/logger.c tests/symbols/other.c tests/symbols/sample.c tests/symbols/sample.h \
	tests/symbols/templates.cc tests/fuzz/symbolize_dwarf.c tests/fuzz/symbolize_log.c \
	tests/fixtures/symbolize-v1.json tests/fixtures/symbolize-v1.txt \
	man/examples/print_stack.c man/examples/symbolize.c
