#!/bin/bash
# Text, folded stacks and JSON, from the stored fixtures of version 1.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need jq

writer_is_unchanged() {
	"$synthesize" cpu | cmp - "$cpu" && "$synthesize" heap | cmp - "$heap"
}
check "the writer still makes the stored fixtures" writer_is_unchanged

json_is_unchanged() {
	report -f json "$cpu" | cmp - "$top_srcdir/tests/fixtures/report-v1-cpu.json" &&
		report -f json "$heap" | cmp - "$top_srcdir/tests/fixtures/report-v1-heap.json"
}
check "the JSON is that of the stored fixtures" json_is_unchanged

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
for format in text folded json html; do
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
	report -o out.JSON "$cpu" && jq -e .version out.JSON && report "$cpu" -o out.html && grep -q DOCTYPE out.html
}
check "the output's ending chooses the format" ending_chooses_format
finish
