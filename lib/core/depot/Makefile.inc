lib_libcore_la_SOURCES += lib/core/depot/depot.c lib/core/depot/depot.h
