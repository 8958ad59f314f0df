lib_libcore_la_SOURCES += lib/self/space/auxv.h lib/self/space/module.c lib/self/space/module.h \
	lib/self/space/unloadable.c lib/self/space/unloadable.h lib/self/space/private.c lib/self/space/private.h \
	lib/self/space/protection_keys.c lib/self/space/protection_keys.h lib/self/space/probe.c \
	lib/self/space/probe.h lib/self/space/ranges.c lib/self/space/ranges.h lib/self/space/space.c \
	lib/self/space/space.h lib/self/space/thread.c lib/self/space/thread.h
dist_man_MANS += man/fastunwind.3 man/fuw_readable.3
