lib_libcore_la_SOURCES += lib/core/table/format.h lib/core/table/rule.h lib/core/table/table.c lib/core/table/table.h
