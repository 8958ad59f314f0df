lib_libcore_la_SOURCES += lib/local/entry.S lib/local/capture.c lib/local/capture.h lib/local/private.h \
	lib/local/depot_capture.c lib/local/run.c lib/local/run.h lib/local/word.h \
	lib/local/rule_cache.c lib/local/rule_cache.h lib/local/space.c lib/local/space.h \
	lib/local/module.c lib/local/module.h lib/local/plugin.c lib/local/plugin.h \
	lib/local/thread.c lib/local/thread.h lib/local/probe.c lib/local/probe.h \
	lib/local/ranges.c lib/local/ranges.h lib/local/id_memo.c lib/local/id_memo.h lib/local/auxv.h lib/local/prefetch.h lib/local/counters.c lib/local/counters.h \
	lib/local/trace_cache.c lib/local/trace_cache.h lib/local/replay.c lib/local/replay.h
lib_libcore_la_SOURCES += lib/local/batch.c lib/local/batch.h
dist_man_MANS += man/fastunwind.3 man/fuw_backtrace.3 man/fuw_capture.3 man/fuw_readable.3
