lib_libcore_la_SOURCES += lib/table/format.h lib/table/rule.h lib/table/table.c lib/table/table.h
