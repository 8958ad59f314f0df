report_scripts = tests/report/browser.sh tests/report/formats.sh tests/report/fuzz.sh tests/report/pprof.sh \
	tests/report/refusals.sh
EXTRA_DIST += $(report_scripts) perf/report.sh tests/report/common.sh tests/report/visit.js tests/fuzz/recording.c \
	tests/fuzz/suppressions.c tests/fixtures/recording-v1-cpu.rec tests/fixtures/recording-v1-heap.rec \
	tests/fixtures/report-v1-cpu.json tests/fixtures/report-v1-heap.json

if TOOLS
check_PROGRAMS += tests/report/recording_test tests/report/synthesize
tests_report_recording_test_LDADD = $(UNIT_LIBS) $(TOOLS_LIBS)
tests_report_synthesize_LDADD = $(TOOLS_LIBS)
TESTS += tests/report/recording_test $(report_scripts)
BENCHMARKS += perf/report.sh
endif
