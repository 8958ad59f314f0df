lib_libcore_la_SOURCES += lib/thread/answer.c lib/thread/answer.h lib/thread/ask.c lib/thread/entry.S \
	lib/thread/request.c lib/thread/request.h lib/thread/tasks.c lib/thread/tasks.h
dist_man_MANS += man/fuw_backtrace_thread.3
