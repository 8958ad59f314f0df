# For the helpers, which also link libfastunwind.
noinst_LTLIBRARIES += tools/preload/common/liblive.la
tools_preload_common_liblive_la_SOURCES = tools/preload/common/exec.c tools/preload/common/join.c \
	tools/preload/common/live.h tools/preload/common/loader.c tools/preload/common/lock_memory.c \
	tools/preload/common/private.h tools/preload/common/sandbox.c \
	tools/preload/common/program.c tools/preload/common/program.h tools/preload/common/protocol.h \
	tools/preload/common/shared.c tools/preload/common/shared.h tools/preload/common/stacks.c \
	tools/preload/common/store.c
tools_preload_common_liblive_la_LIBADD = lib/interpose/libframes.la -ldl
