#!/bin/bash
# Text, folded stacks and JSON, from the stored fixtures of each version.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need jq

writer_is_unchanged() {
	"$synthesize" threads | cmp - "$threads" && "$synthesize" late | cmp - "$late"
}
check "the writer still makes the stored fixtures" writer_is_unchanged

# keeps_json RECORDING FIXTURE: members may have been added, but each stored one has its place and its value.
keeps_json() {
	report -f json "$1" | jq -e --slurpfile stored "$top_srcdir/tests/fixtures/$2" 'def keeps($old):
		if type != ($old | type) then false
		elif type == "object" or (type == "array" and length == ($old | length))
		then . as $now | all($old | keys[]; . as $key | $now | has($key) and (.[$key] | keeps($old[$key])))
		else . == $old end; keeps($stored[0])'
}
check "a profile of version 1 gives all of its stored JSON" keeps_json "$cpu" report-v1-cpu.json
check "a heap of version 1 gives all of its stored JSON" keeps_json "$heap" report-v1-heap.json

version_1_has_live_blocks() {
	report -f json "$heap" | jq -e '.totals | [.live_bytes, .live_blocks] == [4126 + 77 + 500, 7]'
}
check "a heap of version 1 gets its live blocks from its verdicts" version_1_has_live_blocks

version_2_is_whole() {
	report -f json "$threads" | jq -e '[.threads[] | [.tid, .name]] ==
		[[100, "app"], [102, "worker-1"], [103, "a very long nam"], [101, "child"]] and
		([.samples[].weight] | add) == 2000 and .totals.samples == 2000 and .joined == 200 and .no_stack == 100 and
		.stops.complete == 1900 and .missing_ns.lost == 500000000 and .processes[0].program == 0 and
		[.modules[].kind] == ["file", "file", "kernel", "generated"] and
		(. as $all | .samples[] | select(.weight > 1) | [.time_ns, .weight, $all.stacks[.stack].waiting]) == [3e8, 400, true]' &&
		report -f json "$late" | jq -e '.snapshot and .totals.short_lived_blocks == 900 and (.timeline | length) == 21 and
		(.timeline[20] | [.time_ns, .live_bytes, .resident_bytes, .sites[0].bytes]) == [1e10, 1375536, 1575536, 1000000] and
		.frames[.sites[.timeline[20].sites[0].site].frames[0]].symbols[0].function == "remember" and
		[.stacks[] | select(.mapped).values.live_bytes] == [65536]'
}
check "the fixtures of version 2 give their threads, times and timeline" version_2_is_whole

# first_line_holds RECORDING TEXT
first_line_holds() {
	local format
	for format in text folded json speedscope; do
		report -f "$format" "$1" | sed -n 1p | holds "$2" || return
	done
}
check "the first line says what share is missing" first_line_holds "$threads" '20.0% of the CPU time is missing'
check "the first line says that figures are estimates" first_line_holds sampled.rec 'all figures are estimates'

version_2_text_is_right() {
	report "$threads" >text && holds '1,900 of 2,000 stacks complete (95.0%), of which 200 were deeper' <text &&
		holds '; 100 had no stack' <text && holds '200 vfs_read [kernel]' <text && holds '600 100 102 worker-1' <text &&
		holds '5.0% 5.0% 100 [generated code]' <text && ! grep 'not sampled' text &&
		report "$cpu" | sed -n 1p | holds '20.0% of the CPU time is missing, all in the kernel'
}
check "the text counts joined and missing stacks apart, and makes one frame of unnamed generated code" version_2_text_is_right

names_are_shortened() {
	report "$threads" | holds '400 void std::__introsort_loop<...>(' && ! report "$threads" | grep allocator &&
		report --full-names "$threads" | holds 'std::allocator<int>' && report -f folded "$threads" | holds 'std::allocator<int>'
}
check "the text shortens C++ names, except with --full-names, and folded stacks do not" names_are_shortened

snapshot_opens_on_live() {
	report "$late" >text && sed -n 2p text | holds 'live: 1,375,536 bytes in 1,012 blocks, of which 65,536 bytes are mapped; not searched' &&
		grep -A 2 -m 1 '^[A-Z].*:' text | tr -d '\n' | holds 'Live: blocks that were not yet freed 1,000,000 bytes in 1,000 blocks (72.7%) remember' &&
		grep -A 2 ^Short-lived text | tr -d '\n' | holds "900 blocks (100.0%), 90.0% of this site's allocations format" &&
		report -f folded "$late" >lines && holds 'main;serve;remember 1000000' <lines && ! grep format lines &&
		report sampled.rec | holds 'about 1,000,000 bytes'
}
check "a snapshot opens on live bytes, and lists short-lived blocks by site" snapshot_opens_on_live

json_adds_up() {
	report -f json "$cpu" | jq -e '.version == 1 and .totals.samples == 1000 and .stops["no-rule"] == 50 and
		([.stacks[].values.samples] | add) == 1000 and .modules[0].build_id == "0123456789abcdef" and
		[.frames[.stacks[3].frames[]].symbols[].function] == ["mix", "hash", "main"]'
}
check "the JSON's stacks lead to their frames and add up" json_adds_up

folded_is_right() {
	report --format folded - <"$cpu" | LC_ALL=C sort | diff - <(printf '%s\n' 'libstripped.so+0x5000 50' \
		'main;hash;mix 300' 'main;parse 400' 'main;parse;libstripped.so+0x5000 100' 'main;parse;parse 150')
}
check "folded stacks merge addresses by function, named or not, and show inlined calls" folded_is_right

heap_values_fold() {
	report -f folded --value leaked_bytes "$heap" | diff - <(printf '%s\n' 'main;small_leak 30' 'main;large_leak 4096') &&
		report -f folded "$heap" | holds 'main;churn 64000'
}
check "--value chooses what a heap's stacks weigh" heap_values_fold

profile_text_is_right() {
	report "$cpu" >text && holds '55.0% 65.0% 550 parse' <text && holds '0.0% 95.0% 950 main' <text &&
		holds '950 of 1,000 stacks complete (95.0%); 50 stopped at code that has no unwind data' <text &&
		holds '0.250 s in the kernel (not sampled)' <text && holds 'mix at /src/app.c:31 (inlined)' <text &&
		holds 'note: this is a note' <text && holds '50 101 child' <text
}
check "a profile's text counts recursion once, and says why stacks stopped" profile_text_is_right

heap_text_is_in_order() {
	report --top 2 "$heap" | awk '/^[A-Z]/ || (/ at / && !/main/) || /^  \.\.\./ { printf "%s ", $1 }' |
		holds 'Heap Leaks: large_leak small_leak Possible interior Still make_cache Peak: churn large_leak ... Busiest churn small_leak ...'
}
check "a heap's text has leaks by bytes, then the peak, then the busiest sites" heap_text_is_in_order

suppresses() {
	printf '%b' "$1" >known
	report -f json --suppressions known "$heap" | jq -e ".totals | [.leaked_bytes, .suppressed_bytes] == $2"
}
check "a suppression moves the leak that it names" suppresses 'leak:large_leak\n' '[30, 4096]'
check "one from Windows does too" suppresses '\xef\xbb\xbf# known\r\n\r\n  LEAK : ^large*k$ ' '[30, 4096]'
check "so does a module's or a file's name" suppresses 'leak:nothing\rleak:app.c\r' '[0, 4203]'

hostile_stays_text() {
	report --top 0 -f "$1" hostile.rec >output && has_no_controls output
}
for format in text folded json speedscope html; do
	check "$format holds no control character and only UTF-8" hostile_stays_text "$format"
done

semicolons_stay_in_names() {
	report -f folded hostile.rec | awk -F';' 'NF != 2 { exit 1 } END { exit NR != 6 }' &&
		report -f folded hostile.rec | holds 'main;left\x3bright 7 12'
}
check "a semicolon or a newline in a name splits no folded stack" semicolons_stay_in_names

json_keeps_names() {
	report -f json hostile.rec | jq -e '[.frames[].symbols[0].function] as $names |
		($names[1] | startswith("</script>")) and $names[5] == "two\nlines\\\"" and ($names[4] | startswith("red\u001b"))'
}
check "JSON gives such names back as they were" json_keeps_names

deepest_stack_is_whole() {
	"$synthesize" deep >deep.rec && test "$(report -f folded deep.rec | tr ';' '\n' | wc -l)" = 4096 &&
		report deep.rec | grep -E '100.0% +100.0% +1 +descend'
}
check "a stack at the depth limit is reported whole" deepest_stack_is_whole

ending_chooses_format() {
	report -o out.JSON "$cpu" && jq -e .version out.JSON && report "$cpu" -o out.html && grep -q DOCTYPE out.html &&
		report -o out.speedscope.json "$cpu" && jq -e .profiles out.speedscope.json
}
check "the output's ending chooses the format" ending_chooses_format
finish
