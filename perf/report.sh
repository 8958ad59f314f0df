#!/bin/bash
# Ten times the stacks must take about ten times as long to report, in every format. The page must stay
# usable with a million samples.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"

make -s -C "$top_builddir" tests/report/synthesize >/dev/null || exit 2
"$top_builddir/tests/report/synthesize" 10000 >small.rec
"$top_builddir/tests/report/synthesize" 100000 >large.rec

for format in text folded json pprof speedscope html; do
	small=$(median_of 5 seconds "$fastunwind" report --format $format small.rec)
	large=$(median_of 3 seconds "$fastunwind" report --format $format large.rec)
	hold "$format: 100,000 stacks over 10,000, time" "$(ratio "$large" "$small")" '<=' 15
	note "$format: 100,000 stacks of 20 frames, seconds" "$large"
done

"$top_builddir/tests/report/synthesize" million >million.rec
note "a million samples: the recording, MB" "$(ratio "$(stat -c %s million.rec)" 1000000)"
note "a million samples: writing the page, seconds" "$(median_of 3 seconds "$fastunwind" report -o million.html million.rec)"
note "a million samples: the page, MB" "$(ratio "$(stat -c %s million.html)" 1000000)"
if command -v chromium >/dev/null && command -v node >/dev/null; then
	HOME=$PWD node "$top_srcdir/perf/report_page.js" million.html >took 2>browser.log
	hold "a million samples: opening the page, seconds" "$(sed -n 's/^open //p' took)" '<=' 5
	for action in range thread zoom reverse table callers; do
		hold "a million samples: $action, seconds" "$(sed -n "s/^$action //p" took)" '<=' 1
	done
fi
finish
