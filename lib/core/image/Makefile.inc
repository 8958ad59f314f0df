lib_libcore_la_SOURCES += lib/core/image/image.c lib/core/image/image.h
include lib/core/module/Makefile.inc
