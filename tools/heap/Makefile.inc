tools_libtools_la_SOURCES += tools/heap/collect.c tools/heap/collect.h tools/heap/figures.h
tools_fastunwind_SOURCES += tools/cli/heap.c

pkglib_LTLIBRARIES += tools/heap/libfastunwind-heap.la
tools_heap_libfastunwind_heap_la_SOURCES = tools/heap/own_memory.h \
	tools/heap/trace/allocator.c tools/heap/trace/allocator.h tools/heap/trace/arenas.c tools/heap/trace/arenas.h \
	tools/heap/trace/blocks.c tools/heap/trace/blocks.h tools/heap/trace/entry.S tools/heap/trace/malloc.c \
	tools/heap/trace/malloc.h tools/heap/trace/operators.c tools/heap/trace/operators.h tools/heap/trace/sites.c \
	tools/heap/trace/sites.h tools/heap/trace/tally.c tools/heap/trace/tally.h tools/heap/trace/tracer.c \
	tools/heap/trace/tracer.h \
	tools/heap/search/at_exit.c tools/heap/search/at_exit.h tools/heap/search/freeze.c tools/heap/search/freeze.h \
	tools/heap/search/graph.c tools/heap/search/graph.h tools/heap/search/pages.c tools/heap/search/pages.h \
	tools/heap/search/roots.c tools/heap/search/roots.h
tools_heap_libfastunwind_heap_la_LIBADD = tools/recording/liblive.la lib/thread/tasks.lo lib/libfastunwind.la -ldl
tools_heap_libfastunwind_heap_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared

dist_man_MANS += man/fastunwind-heap.1
