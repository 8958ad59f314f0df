pkglib_LTLIBRARIES += tools/preload/crash/libfastunwind-crash.la
tools_preload_crash_libfastunwind_crash_la_SOURCES = tools/preload/crash/crash.h tools/preload/crash/facts.h \
	tools/preload/crash/message.c tools/preload/crash/message.h \
	tools/preload/crash/move.c tools/preload/crash/move_entry.S tools/preload/crash/signals.c \
	tools/preload/crash/spare_stacks.c tools/preload/crash/start.c tools/preload/crash/threads.c
tools_preload_crash_libfastunwind_crash_la_LIBADD = tools/preload/common/liblive.la lib/throw/libhook.la \
	lib/libfastunwind.la -ldl
tools_preload_crash_libfastunwind_crash_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared \
	-Wl,-z,initfirst
