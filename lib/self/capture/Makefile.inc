lib_libcore_la_SOURCES += lib/self/capture/batch.c lib/self/capture/batch.h lib/self/capture/capture.c \
	lib/self/capture/capture.h lib/self/capture/follow.c lib/self/capture/follow.h lib/self/capture/follow_x86_64.h \
	lib/self/capture/checked.c lib/self/capture/checked.h \
	lib/self/capture/counters.c lib/self/capture/counters.h lib/self/capture/depot_capture.c \
	lib/self/capture/entry.S lib/self/capture/fast_path.c lib/self/capture/fast_path.h \
	lib/self/capture/hand_over.c lib/self/capture/hand_over.h lib/self/capture/id_memo.h \
	lib/self/capture/prediction.c lib/self/capture/prediction.h lib/self/capture/prefetch.c lib/self/capture/prefetch.h \
	lib/self/capture/rule_cache.c lib/self/capture/rule_cache.h lib/self/capture/step.h \
	lib/self/capture/trace_cache.c lib/self/capture/trace_cache.h lib/self/capture/word.h
dist_man_MANS += man/fuw_backtrace.3 man/fuw_capture.3
