pkglib_LTLIBRARIES += tools/preload/crash/libfastunwind-crash.la
tools_preload_crash_libfastunwind_crash_la_SOURCES = tools/preload/crash/preload.c \
	tools/preload/crash/preload.h tools/preload/crash/preload_signals.c tools/preload/crash/preload_threads.c
tools_preload_crash_libfastunwind_crash_la_LIBADD = lib/libfastunwind.la -ldl
tools_preload_crash_libfastunwind_crash_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared \
	-Wl,-z,initfirst
