lib_libcore_la_SOURCES += lib/image/image.c lib/image/image.h
