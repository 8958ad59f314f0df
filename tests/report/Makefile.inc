report_scripts = tests/report/browser.sh tests/report/filters.sh tests/report/formats.sh tests/report/fuzz.sh \
	tests/report/later.sh tests/report/memory.sh tests/report/pprof.sh tests/report/refusals.sh \
	tests/report/speedscope.sh
EXTRA_DIST += $(report_scripts) perf/report.sh perf/report_page.js tests/report/chromium.js tests/report/common.sh \
	tests/report/speedscope.js tests/report/starve.c tests/report/visit.js tests/fuzz/recording.c \
	tests/fuzz/suppressions.c tests/fixtures/recording-v1-cpu.rec tests/fixtures/recording-v1-heap.rec \
	tests/fixtures/recording-v2-heap.rec tests/fixtures/recording-v2-threads.rec \
	tests/fixtures/report-v1-cpu.json tests/fixtures/report-v1-heap.json

if TOOLS
check_PROGRAMS += tests/report/recording_test tests/report/synthesize
tests_report_recording_test_LDADD = $(UNIT_LIBS) $(TOOLS_LIBS)
tests_report_synthesize_LDADD = $(TOOLS_LIBS)
TESTS += tests/report/recording_test $(report_scripts)
BENCHMARKS += perf/report.sh
endif
