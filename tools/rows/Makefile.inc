tools_libtools_la_SOURCES += tools/rows/rows.c tools/rows/rows.h tools/rows/rule_text.c tools/rows/rule_text.h
