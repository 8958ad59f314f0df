tools_libtools_la_SOURCES += tools/common/memory.c tools/common/memory.h tools/common/message.c \
	tools/common/message.h tools/common/output.c tools/common/output.h tools/common/text.c tools/common/text.h
tools_libtools_la_SOURCES += tools/common/index.c tools/common/index.h tools/common/number.c tools/common/number.h
tools_libtools_la_SOURCES += tools/common/status.h
