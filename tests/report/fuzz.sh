#!/bin/bash
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need clang

mkdir bodies patterns
{ printf '\0' && tail -c +33 "$heap"; } >bodies/heap
{ printf '\1' && tail -c +33 "$cpu"; } >bodies/cpu
{ printf '\5' && tail -c +33 hostile.rec; } >bodies/hostile
{ printf '\3' && tail -c +33 "$late"; } >bodies/late
{ printf '\4' && tail -c +33 rebuilt.rec; } >bodies/threads
printf '# known\r\nleak:^a*b$\nleak: c\n' >patterns/first
tools=$top_srcdir/tools
# Without optimisation they build in half the time.
shared=(-O0 "$tools"/{recording/recording,report/suppress}.c "$tools"/common/{index,memory}.c "$top_srcdir/lib/core/base/hash.c")

check "the reader and every format survive the fuzzer" fuzz recording bodies "${shared[@]}" \
	"$tools"/recording/{decode,timeline}.c "$tools"/common/{message,number,text}.c "$top_srcdir/lib/symbols/shorten.c" \
	"$tools"/report/{combine,entries,folded,html,json,labels,listing,mappings,pprof,select,speedscope,summary,tree}.c \
	"$tools"/report/{difference,heap,profile}_text.c \
	"$top_builddir/tools/report/page.c" -lz
check "the suppression reader survives the fuzzer" fuzz suppressions patterns "${shared[@]}"
finish
