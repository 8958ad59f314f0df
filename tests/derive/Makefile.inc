if TOOLS
TESTS += tests/derive/compare.sh tests/derive/fuzz.sh tests/derive/musl.sh tests/derive/rows.sh tests/derive/steps.sh
endif
EXTRA_DIST += tests/derive/compare.sh tests/derive/compiled.c tests/derive/fuzz.sh tests/derive/refused.S \
	tests/derive/rows.sh tests/derive/shapes.S tests/derive/special.S tests/derive/stepped.c tests/derive/steps.sh \
	tests/derive/in_musl.c tests/derive/musl.sh tests/fuzz/derive.c
include tests/runtimes/Makefile.inc
