tools_libtools_la_SOURCES += tools/tables/derive/aarch64.c tools/tables/derive/aarch64.h tools/tables/derive/agree.c tools/tables/derive/agree.h \
	tools/tables/derive/callees.c tools/tables/derive/callees.h tools/tables/derive/compare.c tools/tables/derive/derive.c tools/tables/derive/derive.h \
	tools/tables/derive/dynamic.c tools/tables/derive/dynamic.h tools/tables/derive/gaps.c tools/tables/derive/gaps.h \
	tools/tables/derive/instruction.c tools/tables/derive/instruction.h tools/tables/derive/map.c tools/tables/derive/map.h \
	tools/tables/derive/references.c tools/tables/derive/references.h tools/tables/derive/rows.c tools/tables/derive/rows.h \
	tools/tables/derive/search.c tools/tables/derive/search.h tools/tables/derive/state.c tools/tables/derive/state.h tools/tables/derive/walk.c \
	tools/tables/derive/walk.h tools/tables/derive/subroutines.c tools/tables/derive/subroutines.h \
	tools/tables/derive/v8.c tools/tables/derive/v8.h
include tools/tables/runtimes/Makefile.inc

dist_man_MANS += man/fastunwind-derive.7
BENCHMARKS += perf/derive.sh
EXTRA_DIST += perf/derive.sh perf/every_instruction.c
