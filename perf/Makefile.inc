# `make bench` runs every script in BENCHMARKS; `make bench BENCHMARKS=perf/capture/speed.sh` runs one.
# A fragment that adds a script lists it, and the files that it reads, in EXTRA_DIST too.
EXTRA_DIST += perf/bench.sh perf/workloads/programs.sh perf/workloads/work.cc perf/workloads/work.pl \
	perf/workloads/work.py perf/workloads/work.sql perf/workloads/work.js perf/workloads/work.lua perf/chart.sh

include perf/capture/Makefile.inc

.PHONY: bench
bench: all
	@export top_builddir='$(abs_top_builddir)' CC='$(CC)' CXX='$(CXX)'; short=; \
	for script in $(BENCHMARKS); do \
		echo "== $$script"; \
		bash '$(abs_top_srcdir)'/$$script || short="$$short $$script"; \
	done; \
	test -z "$$short" || { echo "Short of a floor, or could not run:$$short"; exit 1; }

CLEANFILES += perf/results/*.tsv
