tools_libtools_la_SOURCES += tools/report/folded.c tools/report/heap_text.c tools/report/html.c tools/report/json.c \
	tools/report/labels.c tools/report/labels.h tools/report/listing.c tools/report/listing.h tools/report/pprof.c \
	tools/report/profile_text.c tools/report/report.h tools/report/tree.c tools/report/tree.h
tools_libtools_la_SOURCES += tools/report/summary.c tools/report/summary.h tools/report/suppress.c tools/report/suppress.h
nodist_tools_libtools_la_SOURCES = tools/report/page.c
tools_fastunwind_SOURCES += tools/cli/report.c
EXTRA_DIST += tools/report/flame.html tools/report/flame.js man/flamegraph.png
CLEANFILES += tools/report/page.c
dist_man_MANS += man/fastunwind-report.1 man/fastunwind-report-json.5

tools/report/page.c: tools/report/flame.html tools/report/flame.js
	$(AM_V_GEN)$(MKDIR_P) tools/report && for kind in html js; do \
		echo "const unsigned char flame_$$kind[] = {" && \
		od -An -v -tu1 '$(top_srcdir)'/tools/report/flame.$$kind | sed 's/[0-9][0-9]*/&,/g' && echo '0};'; \
	done >$@.tmp && mv $@.tmp $@
