tools_libtools_la_SOURCES += tools/sources/event.h tools/sources/helper.c tools/sources/helper.h tools/sources/queue.c \
	tools/sources/queue.h tools/sources/convert/converter.c tools/sources/convert/converter.h \
	tools/sources/convert/joints.c tools/sources/convert/joints.h tools/sources/convert/kernel.c \
	tools/sources/convert/kernel.h tools/sources/convert/stacks.c tools/sources/convert/stacks.h \
	tools/sources/convert/tasks.c tools/sources/convert/tasks.h tools/sources/perf/catch.c \
	tools/sources/perf/catch.h tools/sources/perf/collector.c \
	tools/sources/perf/collector.h tools/sources/perf/decode.c tools/sources/perf/decode.h \
	tools/sources/perf/fields.h tools/sources/perf/file.c tools/sources/perf/file.h tools/sources/perf/live.c \
	tools/sources/perf/live.h tools/sources/perf/parser.c tools/sources/perf/parser.h tools/sources/perf/rings.c \
	tools/sources/perf/rings.h tools/sources/proc/read.c tools/sources/proc/read.h tools/sources/proc/stop.c \
	tools/sources/proc/stop.h tools/sources/proc/threads.c tools/sources/proc/threads.h tools/sources/proc/watch.c \
	tools/sources/proc/watch.h
