lib_libcore_la_SOURCES += lib/core/module/module.c lib/core/module/module.h
