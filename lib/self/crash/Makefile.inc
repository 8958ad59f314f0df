lib_libcore_la_SOURCES += lib/core/base/sleep.h lib/self/crash/cause.c lib/self/crash/cause.h lib/self/crash/context.h \
	lib/self/crash/crash_report.c lib/self/crash/crash_report.h lib/self/crash/death.c lib/self/crash/death.h lib/self/crash/fold.c \
	lib/self/crash/fold.h lib/self/crash/handler.c lib/self/crash/mapped_path.c lib/self/crash/mapped_path.h lib/self/crash/private.h \
	lib/self/crash/signal_stack.c lib/self/crash/trace.c lib/self/crash/trace.h lib/self/crash/writer.c lib/self/crash/writer.h
dist_man_MANS += man/fastunwind-trace.5 man/fuw_crash_install.3 man/fuw_write_trace.3
