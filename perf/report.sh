#!/bin/bash
# Ten times the stacks must take about ten times as long to report, in every format.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"

make -s -C "$top_builddir" tests/report/synthesize >/dev/null || exit 2
"$top_builddir/tests/report/synthesize" 10000 >small.rec
"$top_builddir/tests/report/synthesize" 100000 >large.rec

for format in text folded json pprof html; do
	small=$(median_of 5 seconds "$fastunwind" report --format $format small.rec)
	large=$(median_of 3 seconds "$fastunwind" report --format $format large.rec)
	hold "$format: 100,000 stacks over 10,000, time" "$(ratio "$large" "$small")" '<=' 15
	note "$format: 100,000 stacks of 20 frames, seconds" "$large"
done
finish
