tools_libtools_la_SOURCES += tools/run/crash.c tools/run/crash.h tools/run/machine_state.c tools/run/machine_state.h \
	tools/run/run.c tools/run/run.h tools/run/show.c tools/run/show.h
tools_fastunwind_SOURCES += tools/cli/run.c
dist_man_MANS += man/fastunwind-run.1 man/fastunwind-run.5
