#!/bin/bash
# The HTML page in headless Chromium. Each page is opened from a local file, and used by visit.js.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need chromium node

"$synthesize" deep >deep.rec
"$synthesize" million >million.rec
for page in cpu:"$cpu" heap:"$heap" threads:"$threads" sampled:sampled.rec hostile:hostile.rec deep:deep.rec million:million.rec; do
	report --format html -o "${page%%:*}.html" "${page#*:}"
done
report -o grown.html --base early.rec "$late"
report -o faster.html --base "$threads" rebuilt.rec

is_self_contained() {
	! grep -i -E '(src|href)=|url\(|@import|https?:' cpu.html && grep -q "default-src 'none'" cpu.html
}
check "the page refers to no other file" is_self_contained

HOME=$PWD timeout 300 node "$top_srcdir/tests/report/visit.js" >dom 2>browser.log

saw() {
	grep "^${1%%:*}:" dom || tail -n 20 browser.log
	grep -q -x -F -- "$1" dom
}
check "bars are as wide as their share" saw 'drawn: all 100, main 95, libstripped.so+0x5000 5, parse 65, hash 30, parse 15, libstripped.so+0x5000 10, mix 30'
check "pointing at a bar gives its figures" saw 'details: parse: 650 samples (65.0%), in app'
check "a click zooms" saw 'zoomed: all 100, main 100, parse 100, parse 23, libstripped.so+0x5000 15'
check "the zoom can be reset" saw 'reset: 8 bars'
check "a search marks its matches, and counts recursion once" saw 'found: parse, parse; Matched: 65.0%'
check "a search takes a pattern" saw 'pattern: main, mix; Matched: 95.0%'
check "a search takes what is no pattern as text" saw 'plain: libstripped.so+0x5000, libstripped.so+0x5000; Matched: 15.0%'
check "the reversed view starts from the innermost functions" saw 'reversed: all 100, parse 55, mix 30, libstripped.so+0x5000 15, main 40, parse 15, hash 30, parse 10, main 15, main 30, main 10'
check "a heap's page can show its leaks" saw 'leaks: all: 4,126 leaked bytes (100.0%)'
check "hostile names are text, and run nothing" saw 'hostile: 8 bars, names kept true, title kept true, 2 scripts, 0 images'
check "the deepest stack is drawn both ways" saw 'deep: 4097 and 4097 bars'
check "the table starts with the functions' own samples" saw 'by self: 550 650 parse, 300 300 mix, 150 150 libstripped.so+0x5000'
check "a heading sorts it, and a total counts recursion once" saw 'by total: 0 950 main, 550 650 parse, 300 300 mix'
check "a second click turns the order" saw 'by name: 550 650 parse, 300 300 mix, 0 950 main'
check "a click gives callers and callees" saw 'relatives: 650 main, 150 parse; 150 parse, 100 libstripped.so+0x5000'
check "a caller can be followed" saw 'followed: ; 650 parse, 300 hash'
check "the first line says what is missing" saw 'first: Warning: 20.0% of the CPU time is missing, all in samples that were lost'
check "each thread has a lane" saw 'tracks: all 4 threads, app (100), worker-1 (102), a very long nam (103), child (101)'
check "a lane shows when its thread ran and waited" saw 'lane: runs, nothing, waits, nothing'
check "files, the kernel and generated code differ in colour" saw 'colours: main blue, vfs_read orange, JS:fib green'
check "C++ names are shortened" saw 'shortened: void std::__introsort_loop<...>(int*, int*, long)'
check "a dragged range leaves what ran then" saw 'dragged: all 100, main 50, work 50, load 50, doze 50, vfs_read 50'
check "a typed range selects what --from and --to do" saw 'typed: all: 300 samples (100.0%)'
check "a click on a name selects its thread" saw 'thread: all: 150 samples (100.0%)'
check "a range can be magnified, and dragged on again" saw 'magnified: 0.425'
check "the selection can be cleared" saw 'whole: all: 2,000 samples (100.0%)'
check "a snapshot opens on live bytes, and marks estimates" saw 'snapshot: all: about 1,375,536 live bytes (100.0%)'
check "pointing at the heap's chart gives that moment's call sites" saw 'moment: At 5 s: about 881 kB live; 1.08 MB resident (the line); 500 kBremember <- serve <- main, 300 kBmake_table <- main, 15 kBenqueue <- main, 65.5 kBall other call sites'
check "a click on a call site zooms to it" saw 'site: all 100, main 100, enqueue 100'
check "a difference shows only what changed" saw 'grown: all 100, main 100, serve 99,  1, remember 99; remember: +800,000 live bytes, from 200,000 to 1,000,000, in app'
check "or all, coloured by its change" saw 'changes: remember red, make_table grey, map_arena grey'
check "what shrank is blue" saw 'faster: all 100, main 100, parse 75, void std::__introsort 25; parse blue'
check "the table shows changes" saw 'differences: -150 -150 parse, 0 -100 main, +50 +50 void std::__introsort'
check "a million samples can be selected from and listed" saw 'million: all: 1,000,000 samples (100.0%); 64,000 samples selected; 200 rows'
check "no script failed" saw 'errors: 0'
finish
