pkglib_LTLIBRARIES += tools/preload/heap/libfastunwind-heap.la
tools_preload_heap_libfastunwind_heap_la_SOURCES = tools/preload/heap/figures.h \
	tools/preload/heap/own_memory.h tools/preload/heap/search/at_exit.c tools/preload/heap/search/at_exit.h \
	tools/preload/heap/search/freeze.c tools/preload/heap/search/freeze.h tools/preload/heap/search/graph.c \
	tools/preload/heap/search/graph.h tools/preload/heap/search/pages.c tools/preload/heap/search/pages.h \
	tools/preload/heap/search/roots.c tools/preload/heap/search/roots.h tools/preload/heap/trace/allocator.c \
	tools/preload/heap/trace/allocator.h tools/preload/heap/trace/arenas.c tools/preload/heap/trace/arenas.h \
	tools/preload/heap/trace/blocks.c tools/preload/heap/trace/blocks.h tools/preload/heap/trace/entry.S \
	tools/preload/heap/trace/malloc.c tools/preload/heap/trace/malloc.h tools/preload/heap/trace/operators.c \
	tools/preload/heap/trace/operators.h tools/preload/heap/trace/sites.c tools/preload/heap/trace/sites.h \
	tools/preload/heap/trace/tally.c tools/preload/heap/trace/tally.h tools/preload/heap/trace/tracer.c \
	tools/preload/heap/trace/tracer.h
tools_preload_heap_libfastunwind_heap_la_LIBADD = tools/preload/common/liblive.la lib/self/threads/tasks.lo \
	lib/libfastunwind.la -ldl
tools_preload_heap_libfastunwind_heap_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared
