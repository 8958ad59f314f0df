tools_libtools_la_SOURCES += tools/heap/collect.c tools/heap/heap.h tools/heap/notes.c tools/heap/snapshot.c \
	tools/heap/timeline.c $(LEAK_SEARCH_FILES)
tools_fastunwind_SOURCES += tools/cli/heap.c
dist_man_MANS += man/fastunwind-heap.1
