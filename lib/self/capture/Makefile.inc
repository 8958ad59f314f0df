lib_libcore_la_SOURCES += lib/self/capture/batch.c lib/self/capture/batch.h lib/self/capture/capture.c \
	lib/self/capture/capture.h lib/self/capture/counters.c lib/self/capture/counters.h \
	lib/self/capture/depot_capture.c lib/self/capture/entry.S lib/self/capture/id_memo.c \
	lib/self/capture/id_memo.h lib/self/capture/prefetch.h lib/self/capture/replay.c lib/self/capture/replay.h \
	lib/self/capture/rule_cache.c lib/self/capture/rule_cache.h lib/self/capture/run.c lib/self/capture/run.h \
	lib/self/capture/trace_cache.c lib/self/capture/trace_cache.h lib/self/capture/word.h
dist_man_MANS += man/fuw_backtrace.3 man/fuw_capture.3
