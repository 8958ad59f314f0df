tools_libtools_la_SOURCES += tools/session/ask.c tools/session/modules.c tools/session/modules.h \
	tools/session/server.c tools/session/server.h tools/session/session.c tools/session/session.h \
	tools/session/traced.c tools/session/traced.h
