tools_libtools_la_SOURCES += tools/recording/bytes.h tools/recording/decode.c tools/recording/file.h \
	tools/recording/read.c tools/recording/recording.c tools/recording/recording.h tools/recording/timeline.c \
	tools/recording/write.c
# libfastunwind-symbols writes recordings too.
lib_symbols_libsymbols_la_SOURCES += lib/recording_format/encode.c lib/recording_format/encode.h \
	lib/recording_format/model.h
lib_libfastunwind_symbols_la_SOURCES += lib/core/base/hash.c
dist_man_MANS += man/fastunwind-recording.5
