#!/bin/bash
# The filters and --base, in every format. The right figures are those that synthesize.c puts in.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need jq

page_data() {
	report -f html "$@" | sed -n '/<script id="data"/,/<\/script>/p' | sed 's/^<script[^>]*>//; s/<\/script>$//'
}

# selects SAMPLES OPTION...
selects() {
	local wanted=$1 found
	shift
	found=$(
		report "$@" "$threads" | sed -n 's/^  \([0-9,]*\) samples\? of CPU.*/\1/p' | tr -d ,
		report -f folded "$@" "$threads" | awk '{ sum += $NF } END { print sum }'
		report -f json "$@" "$threads" | jq '.totals.samples, ([.samples[].weight] | add // 0)'
		report -f speedscope "$@" "$threads" | jq '[.profiles[].weights[]] | (add // 0) / 1e6'
		page_data "$@" "$threads" | jq '.values[0].after | [.[range(1; length; 2)]] | add // 0'
	)
	echo "$found"
	test "$(grep -c -x "$wanted" <<<"$found")" = 6
}
check "a thread by its name" selects 600 --thread worker-1
check "a thread by its id, and one by a pattern" selects 1600 --thread 100 --thread 'work*'
check "a thread by the name that the kernel cut" selects 300 --thread 'a very long name indeed'
check "a process" selects 100 --process 101
check "a range, which cuts a long wait" selects 300 --from 0.35 --to .5
check "the rest of the time" selects 1000 --from 0.5s --thread app --thread worker-1 --thread 103
check "a function anywhere in the stack" selects 900 --focus work
check "a regular expression" selects 600 --focus '^(parse|vfs_.*)$'
check "a name as the text shortened it" selects 400 --focus 'std::__introsort_loop<...>(int*, int*, long)'
check "all filters together" selects 50 --process 100 --thread app --from 0.55 --focus load
check "a filter that nothing passes" selects 0 --focus absent

leaves_no_trace() {
	report -f json --thread worker-1 "$threads" >shown && ! grep -e parse -e child shown &&
		holds '600 of 2,000 samples (30.0%) are selected by --thread worker-1' <shown && holds '20.0% of the CPU time is missing' <shown &&
		report -f pprof --thread worker-1 "$threads" | gunzip >shown && grep -a -q doze shown && ! grep -a -q parse shown
}
check "what is left out leaves no names behind, and the missing share stays that of the whole" leaves_no_trace

heap_is_filtered() {
	report -f json --focus serve --from 2 --to 4 "$late" |
		jq -e '.totals.live_bytes == 1000000 and [.timeline[].sites[].bytes] == [200000, 250000, 300000, 350000]'
}
check "a heap's stacks and timeline are filtered" heap_is_filtered

growth_is_shown() {
	report --base early.rec "$late" >text && holds 'Change in live_bytes since the base: +792,000, from 583,536 to 1,375,536' <text &&
		grep -A 2 'that grew' text | tr -d '\n' | holds '+800,000 live_bytes, +800 live_blocks remember at' &&
		grep -A 2 'that shrank' text | tr -d '\n' | holds '-8,000 live_bytes, -8 live_blocks enqueue at' && ! grep make_table text &&
		report -f folded --base early.rec "$late" | diff - <(printf '%s\n' 'main;serve;remember 800000' 'main;enqueue -8000') &&
		report -f json --base early.rec "$late" | jq -e '.totals.live_bytes == 792000 and
			.base.totals.live_bytes == 583536 and [.stacks[].values.live_bytes] == [800000, -8000]' &&
		report -f speedscope --base early.rec "$late" |
		jq -e '[.profiles[] | [.name, .unit, .weights]] == [["grew", "bytes", [800000]], ["shrank", "bytes", [8000]]]'
}
check "two snapshots give what grew and what shrank, and nothing of what stayed" growth_is_shown

builds_are_compared() {
	report -f folded --base "$threads" rebuilt.rec | sed 's/<.*)//' |
		diff - <(printf '%s\n' 'main;parse -150' 'main;void std::__introsort_loop 50') &&
		report --base "$threads" rebuilt.rec >text && holds '-150 200 50 parse' <text && holds '-100 100 100 app' <text &&
		report -f folded --base "$threads" --to 0.5 --thread app rebuilt.rec | diff - <(echo 'main;parse -150')
}
check "profiles of two builds and two rates are compared by names and by time" builds_are_compared

nothing_changed() {
	report -f json --base "$threads" "$threads" | jq -e '.stacks == [] and .totals.samples == 0' &&
		report -f json --base "$heap" "$heap" | jq -e '.stacks == []' && test -z "$(report -f folded --base hostile.rec hostile.rec)"
}
check "a recording does not differ from itself" nothing_changed
finish
