tools_libtools_la_SOURCES += tools/crash/channel.h tools/crash/listener.c tools/crash/listener.h tools/crash/run.c \
	tools/crash/run.h
tools_fastunwind_SOURCES += tools/cli/run.c

pkglib_LTLIBRARIES += tools/crash/libfastunwind-crash.la
tools_crash_libfastunwind_crash_la_SOURCES = tools/crash/preload.c tools/crash/preload.h \
	tools/crash/preload_signals.c tools/crash/preload_threads.c
tools_crash_libfastunwind_crash_la_LIBADD = lib/libfastunwind.la -ldl
tools_crash_libfastunwind_crash_la_LDFLAGS = $(RESIDENT_LDFLAGS) -module -avoid-version -shared -Wl,-z,initfirst

dist_man_MANS += man/fastunwind-run.1
