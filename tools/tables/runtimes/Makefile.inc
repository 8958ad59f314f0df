tools_libtools_la_SOURCES += tools/tables/runtimes/go.c tools/tables/runtimes/go.h tools/tables/runtimes/go_aarch64.c \
	tools/tables/runtimes/go_function.h tools/tables/runtimes/go_x86_64.c
