tools_libtools_la_SOURCES += tools/derive/aarch64.c tools/derive/aarch64.h tools/derive/agree.c tools/derive/agree.h \
	tools/derive/callees.c tools/derive/callees.h tools/derive/compare.c tools/derive/derive.c tools/derive/derive.h \
	tools/derive/dynamic.c tools/derive/dynamic.h tools/derive/gaps.c tools/derive/gaps.h \
	tools/derive/instruction.c tools/derive/instruction.h tools/derive/map.c tools/derive/map.h \
	tools/derive/references.c tools/derive/references.h tools/derive/rows.c tools/derive/rows.h \
	tools/derive/search.c tools/derive/search.h tools/derive/state.c tools/derive/state.h tools/derive/walk.c \
	tools/derive/walk.h

dist_man_MANS += man/fastunwind-derive.7
BENCHMARKS += perf/derive.sh
EXTRA_DIST += perf/derive.sh perf/every_instruction.c
