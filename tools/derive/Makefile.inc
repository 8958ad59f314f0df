tools_libtools_la_SOURCES += tools/derive/derive.c tools/derive/derive.h
