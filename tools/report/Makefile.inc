tools_libtools_la_SOURCES += tools/report/combine.c tools/report/combine.h tools/report/difference_text.c \
	tools/report/entries.c tools/report/entries.h tools/report/folded.c tools/report/heap_text.c tools/report/html.c \
	tools/report/input.c tools/report/input.h tools/report/json.c tools/report/labels.c tools/report/labels.h \
	tools/report/listing.c tools/report/listing.h tools/report/mappings.c tools/report/mappings.h \
	tools/report/pprof.c tools/report/profile_text.c tools/report/report.h tools/report/select.c \
	tools/report/select.h tools/report/speedscope.c tools/report/summary.c tools/report/summary.h \
	tools/report/suppress.c tools/report/suppress.h tools/report/tree.c tools/report/tree.h
nodist_tools_libtools_la_SOURCES = tools/report/page.c
tools_fastunwind_SOURCES += tools/cli/report.c
# In the order in which they run.
page_scripts = tools/report/page/model.js tools/report/page/flame.js tools/report/page/table.js \
	tools/report/page/timeline.js tools/report/page/heap.js tools/report/page/main.js
EXTRA_DIST += tools/report/page/page.html $(page_scripts) man/flamegraph.png
CLEANFILES += tools/report/page.c
dist_man_MANS += man/fastunwind-report.1 man/fastunwind-report-json.5

tools/report/page.c: tools/report/page/page.html $(page_scripts)
	$(AM_V_GEN)$(MKDIR_P) tools/report && (cd '$(top_srcdir)' && embed() { \
		echo "const unsigned char $$1[] = {" && shift && \
		od -An -v -tu1 "$$@" | sed 's/[0-9][0-9]*/&,/g' && echo '0};'; \
	} && embed page_html tools/report/page/page.html && embed page_js $(page_scripts)) >$@.tmp && mv $@.tmp $@
