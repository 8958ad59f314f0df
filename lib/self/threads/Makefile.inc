lib_libcore_la_SOURCES += lib/self/threads/answer.c lib/self/threads/answer.h lib/self/threads/ask.c lib/self/threads/entry.S \
	lib/self/threads/request.c lib/self/threads/request.h lib/self/threads/tasks.c lib/self/threads/tasks.h
dist_man_MANS += man/fuw_backtrace_thread.3
