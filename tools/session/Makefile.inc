tools_libtools_la_SOURCES += tools/session/ask.c tools/session/family.c tools/session/family.h \
	tools/session/server.c tools/session/server.h tools/session/service.c tools/session/service.h \
	tools/session/session.c tools/session/session.h tools/session/traced.h tools/session/untraced.c \
	tools/session/untraced.h tools/session/view.c tools/session/view.h
