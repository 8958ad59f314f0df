tools_libtools_la_SOURCES += tools/recording/ask.c tools/recording/bytes.h \
	tools/recording/decode.c tools/recording/file.h \
	tools/recording/modules.c tools/recording/modules.h tools/recording/protocol.h tools/recording/read.c \
	tools/recording/recording.c tools/recording/recording.h tools/recording/server.c tools/recording/server.h \
	tools/recording/session.c tools/recording/session.h tools/recording/summary.c tools/recording/summary.h \
	tools/recording/suppress.c tools/recording/suppress.h tools/recording/traced.c tools/recording/traced.h \
	tools/recording/write.c

# For the preloaded libraries, which also link libfastunwind.
noinst_LTLIBRARIES += tools/recording/liblive.la
tools_recording_liblive_la_SOURCES = tools/recording/live.h tools/recording/live_open.c \
	tools/recording/live_private.h tools/recording/live_stack.c tools/recording/live_tables.c
tools_recording_liblive_la_LIBADD = -ldl

dist_man_MANS += man/fastunwind-recording.5
