#!/bin/bash
# The flame graph in headless Chromium. Each page is opened from a local file, and used by visit.js.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need chromium

"$synthesize" deep >deep.rec
for page in cpu:"$cpu" heap:"$heap" hostile:hostile.rec deep:deep.rec; do
	report --format html -o "${page%%:*}.html" "${page#*:}"
done

is_self_contained() {
	! grep -i -E '(src|href)=|url\(|@import|https?:' cpu.html && grep -q "default-src 'none'" cpu.html
}
check "the page refers to no other file" is_self_contained

# One browser serves all the pages, as frames of this one.
{
	echo '<!DOCTYPE html><pre id="log"></pre>'
	printf '<iframe id="%s" src="%s.html" width="1024" height="600"></iframe>\n' cpu{,} heap{,} hostile{,} deep{,}
	echo '<script src="visit.js"></script>'
} >visit.html
cp "$top_srcdir/tests/report/visit.js" .
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
	--disable-component-update --disable-sync --disable-dev-shm-usage --allow-file-access-from-files)
[ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
HOME=$PWD timeout 300 chromium "${flags[@]}" --user-data-dir="$PWD/browser" --dump-dom "file://$PWD/visit.html" \
	>dom 2>browser.log

saw() {
	grep "^${1%%:*}:" dom || tail -n 5 browser.log
	grep -q -x -F -- "$1" dom
}
check "bars are as wide as their share" saw 'drawn: all 100, main 95, libstripped.so+0x5000 5, parse 65, hash 30, parse 15, libstripped.so+0x5000 10, mix 30'
check "pointing at a bar gives its figures" saw 'details: parse: 650 samples (65.0%)'
check "a click zooms" saw 'zoomed: all 100, main 100, parse 100, parse 23, libstripped.so+0x5000 15'
check "the zoom can be reset" saw 'reset: 8 bars'
check "a search marks its matches, and counts recursion once" saw 'found: parse, parse; Matched: 65.0%'
check "a search takes a pattern" saw 'pattern: main, mix; Matched: 95.0%'
check "a search takes what is no pattern as text" saw 'plain: libstripped.so+0x5000, libstripped.so+0x5000; Matched: 15.0%'
check "the reversed view starts from the innermost functions" saw 'reversed: all 100, parse 55, mix 30, libstripped.so+0x5000 15, main 40, parse 15, hash 30, parse 10, main 15, main 30, main 10'
check "a heap's page can show its leaks" saw 'leaks: all: 4,126 leaked bytes (100.0%)'
check "hostile names are text, and run nothing" saw 'hostile: 8 bars, names kept true, title kept true, 2 scripts, 0 images'
check "the deepest stack is drawn both ways" saw 'deep: 4097 and 4097 bars'
finish
