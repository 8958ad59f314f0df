# The command has these too, to search a process that runs on.
LEAK_SEARCH_FILES = tools/preload/heap/search/block_index.c tools/preload/heap/search/block_index.h \
	tools/preload/heap/search/graph.c tools/preload/heap/search/graph.h tools/preload/heap/search/mappings.c \
	tools/preload/heap/search/mappings.h tools/preload/heap/search/memory.c tools/preload/heap/search/memory.h \
	tools/preload/heap/search/ranges.c tools/preload/heap/search/ranges.h tools/preload/heap/search/search.c \
	tools/preload/heap/search/search.h tools/preload/heap/search/stacks.c tools/preload/heap/search/stacks.h \
	tools/preload/heap/search/stopped.c tools/preload/heap/search/stopped.h \
	tools/preload/heap/search/epoll.c tools/preload/heap/search/epoll.h tools/preload/heap/search/proc_text.h

pkglib_LTLIBRARIES += tools/preload/heap/libfastunwind-heap.la
tools_preload_heap_libfastunwind_heap_la_SOURCES = $(LEAK_SEARCH_FILES) tools/preload/heap/figures.h \
	tools/preload/heap/search/at_exit.c tools/preload/heap/search/at_exit.h tools/preload/heap/search/freeze.c \
	tools/preload/heap/search/freeze.h tools/preload/heap/search/terminate.c tools/preload/heap/search/terminate.h \
	tools/preload/heap/store/blocks.h tools/preload/heap/store/inventory.h tools/preload/heap/store/own_memory.c \
	tools/preload/heap/store/own_memory.h tools/preload/heap/store/page_set.c tools/preload/heap/store/page_set.h \
	tools/preload/heap/store/range.h tools/preload/heap/store/regions.c tools/preload/heap/store/regions.h \
	tools/preload/heap/store/sparse.h tools/preload/heap/trace/allocator.c tools/preload/heap/trace/allocator.h \
	tools/preload/heap/trace/calls.c tools/preload/heap/trace/calls.h tools/preload/heap/trace/divert.c \
	tools/preload/heap/trace/divert.h tools/preload/heap/trace/entry.S tools/preload/heap/trace/malloc.c \
	tools/preload/heap/trace/mmap.c tools/preload/heap/trace/operators.c tools/preload/heap/trace/operators.h \
	tools/preload/heap/trace/rebind.c tools/preload/heap/trace/rebind.h tools/preload/heap/trace/sampling.c \
	tools/preload/heap/trace/sampling.h tools/preload/heap/trace/shapes.c tools/preload/heap/trace/shapes.h \
	tools/preload/heap/trace/sites.c tools/preload/heap/trace/sites.h tools/preload/heap/trace/tally.c \
	tools/preload/heap/trace/tally.h tools/preload/heap/trace/tracer.c tools/preload/heap/trace/tracer.h
tools_preload_heap_libfastunwind_heap_la_LIBADD = tools/preload/common/liblive.la lib/self/threads/tasks.lo \
	lib/libfastunwind.la -ldl
tools_preload_heap_libfastunwind_heap_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared
