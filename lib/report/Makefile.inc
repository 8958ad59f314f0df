lib_libcore_la_SOURCES += lib/base/sleep.h lib/report/cause.c lib/report/cause.h lib/report/context.h \
	lib/report/crash_report.c lib/report/crash_report.h lib/report/death.c lib/report/death.h lib/report/fold.c \
	lib/report/fold.h lib/report/handler.c lib/report/mapped_path.c lib/report/mapped_path.h lib/report/private.h \
	lib/report/signal_stack.c lib/report/trace.c lib/report/trace.h lib/report/writer.c lib/report/writer.h
dist_man_MANS += man/fastunwind-trace.5 man/fuw_crash_install.3 man/fuw_write_trace.3
