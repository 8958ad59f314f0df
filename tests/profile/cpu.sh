#!/bin/bash
# Sampling by CPU time. The programs spend known amounts of it, so the machine's load changes no count.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"
for name in split threads signals waits without_events; do program "$name"; done

time_is_split() {
	record -- ./split 30 && samples_within 160 260 '^_start;.*;main;seventy' && samples_within 50 130 ';main;thirty' &&
		says 'stacks complete (100.0%)' && says 'next: fastunwind report out.rec' &&
		in_json '.kind == "cpu" and .period_ns == 1000000 and any(.frames[].symbols[]; .file // "" | endswith("split.c"))'
}
check "time is split between two functions, at 1,000 Hz, with whole stacks" time_is_split

build_ids_are_right() {
	in_json "any(.modules[]; .path == \"$(realpath split)\" and .build_id == \"$(readelf -n split | awk '/Build ID/ { print $3 }')\")"
}
check "the recording holds the program's build id" build_ids_are_right

options_work() {
	record --rate 250 --depth 2 -- ./split 20 && samples_within 35 65 '^main;(seventy|thirty)' &&
		says 'stopped at the depth limit'
}
check "--rate and --depth" options_work

check "the program keeps its masks, results and descriptors" record -- ./threads
has_events=true
says 'fell back' >/dev/null && has_events=false
check "a thread that blocks every signal is sampled" samples_within 60 140 'start_thread;in_masked_thread'
check "so is a C11 thread" samples_within 60 140 ';in_iso_thread'
check "so is a child that ends with _exit" samples_within 60 140 ';main;in_child'
check "so is a signal handler, through its frame" samples_within 60 140 ';main;.*;in_handler'
if $has_events; then
	check "threads that live for less than a period get their share" samples_within 40 200 ';in_brief_thread'
else
	skip "threads that live for less than a period get their share" "perf events are not allowed here"
fi

own_signals_work() {
	./signals && record -- ./signals && samples_within 60 140 ';main;with_own_handler'
}
check "the program's own SIGURG and SIGPROF work as without us" own_signals_work

check "no wait fails or ends early" record --rate 10000 -- ./waits

falls_back() {
	record -- ./without_events ./split 30 && says 'fell back to plain CPU timers' && samples_within 200 400 ';main;' &&
		record -- ./without_events ./waits
}
check "without perf events it says so, keeps the rate and disturbs no wait" falls_back

shortfall_is_noted() {
	record -- env -i ./split 20 && says 'in user mode has no samples'
}
check "time in a program that escapes us is not left out silently" shortfall_is_noted
finish
