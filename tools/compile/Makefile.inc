tools_libtools_la_SOURCES += tools/compile/compile.h
