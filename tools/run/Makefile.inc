tools_libtools_la_SOURCES += tools/run/channel.h tools/run/listener.c tools/run/listener.h tools/run/run.c \
	tools/run/run.h
tools_fastunwind_SOURCES += tools/cli/run.c
dist_man_MANS += man/fastunwind-run.1
