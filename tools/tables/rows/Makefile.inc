tools_libtools_la_SOURCES += tools/tables/rows/rows.c tools/tables/rows/rows.h tools/tables/rows/rule_text.c tools/tables/rows/rule_text.h
