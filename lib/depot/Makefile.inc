lib_libcore_la_SOURCES += lib/depot/depot.c lib/depot/depot.h
