tools_fastunwind_SOURCES += tools/cli/symbolize.c
# The symbolizer refers to it weakly; see lib/symbols/debuginfod.h.
tools_fastunwind_LDFLAGS = -Wl,-u,fuw_server_fetch
tools_libtools_la_SOURCES += \
	tools/symbolize/addresses.c tools/symbolize/addresses.h tools/symbolize/filter.c tools/symbolize/filter.h \
	tools/symbolize/glibc_line.c tools/symbolize/glibc_line.h tools/symbolize/json.c tools/symbolize/json.h \
	tools/symbolize/line_reader.c tools/symbolize/line_reader.h tools/symbolize/digits.c \
	tools/symbolize/digits.h tools/symbolize/print.c tools/symbolize/print.h tools/symbolize/raw.c \
	tools/symbolize/raw.h tools/symbolize/resolve.c tools/symbolize/resolve.h tools/symbolize/stack.h
dist_man_MANS += man/fastunwind-symbolize.1 man/fastunwind-symbolize.5
