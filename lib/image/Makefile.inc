lib_libcore_la_SOURCES += lib/image/image.h
