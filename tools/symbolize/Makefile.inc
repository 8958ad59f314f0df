tools_libtools_la_SOURCES += tools/symbolize/filter.h tools/symbolize/print.h tools/symbolize/raw.h tools/symbolize/stack.h
