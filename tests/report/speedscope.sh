#!/bin/bash
# The speedscope output, in speedscope itself: the npm package, in headless Chromium.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need chromium node speedscope

report -f speedscope -o threads "$threads"
report -f speedscope -o heap "$late"
report -f speedscope -o grown --base early.rec "$late"
package=$(dirname "$(realpath "$(command -v speedscope)")")/..
HOME=$PWD timeout 300 node "$top_srcdir/tests/report/speedscope.js" "$package/dist/release/index.html" threads heap grown \
	>seen 2>browser.log

# shows FILE TEXT...
shows() {
	local text
	tail -n 20 browser.log
	for text in "${@:2}"; do
		grep "^$1:" seen | holds "$text" || return
	done
}
check "a profile opens on its busiest thread, with its times and what is missing" shows threads \
	'20.0% of the CPU time is missing' 'app (100) (1/4)' '400.00ms (40%) 400.00ms (40%) parse' '1.00s (100%) 0.00ns (<0.01%) main'
check "a snapshot opens on live bytes" shows heap live_bytes '976.56 KB (73%) 976.56 KB (73%) remember'
check "a difference opens on what grew" shows grown 'grew (1/2)' '781.25 KB (100%) 781.25 KB (100%) remember'
check "no script failed" shows errors 'errors: 0'
finish
