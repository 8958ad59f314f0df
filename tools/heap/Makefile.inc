tools_libtools_la_SOURCES += tools/heap/collect.c tools/heap/collect.h
tools_fastunwind_SOURCES += tools/cli/heap.c
dist_man_MANS += man/fastunwind-heap.1
