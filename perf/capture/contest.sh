# shellcheck shell=bash
# Sourced by the benchmarks of this folder, in place of bench.sh. RUNS sets how many runs a median is taken over.
# shellcheck source=perf/bench.sh
. "$(dirname "${BASH_SOURCE[0]}")/../bench.sh"
sources=$top_srcdir/perf/capture
export REPORT=$scratch/report
: "${RUNS:=3}"

# build_contest OUTPUT SOURCE ARGUMENT...
build_contest() {
	build "$1" "$sources/$2" "$sources/contest.c" "${@:3}"
}

# note_each NAME KEY UNIT [FILE]: for each unwinder that took part, the figure after the word UNWINDER_KEY.
note_each() {
	local unwinder value
	for unwinder in fastunwind libunwind newer-libunwind glibc frame-pointers; do
		value=$(field "${unwinder}_$2" "${4:-$REPORT}")
		[ -z "$value" ] || note "$1: $unwinder, $3" "$value"
	done
}

# preloaded COUNT WORKLOAD LIBRARY [NAME=VALUE...]: runs it that often, into an empty report.
preloaded() {
	local runs=$1 workload=$2 library=$3
	shift 3
	: >"$REPORT"
	while ((runs--)); do
		run_workload "$workload" env LD_PRELOAD="$scratch/$library" "$@" || { : >"$REPORT"; return 1; }
	done
}
