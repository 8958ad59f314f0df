tools_libtools_la_SOURCES += tools/recording/bytes.h tools/recording/decode.c tools/recording/file.h \
	tools/recording/read.c tools/recording/recording.c tools/recording/recording.h tools/recording/write.c
dist_man_MANS += man/fastunwind-recording.5
