# `make bench` runs every script in BENCHMARKS; `make bench BENCHMARKS=perf/speed.sh` runs one.
