# For the preloaded libraries, which also link libfastunwind.
noinst_LTLIBRARIES += tools/preload/common/liblive.la
tools_preload_common_liblive_la_SOURCES = tools/preload/common/live.h tools/preload/common/live_open.c \
	tools/preload/common/live_private.h tools/preload/common/live_stack.c tools/preload/common/live_tables.c \
	tools/preload/common/protocol.h
tools_preload_common_liblive_la_LIBADD = -ldl
