#!/bin/bash
# Sampling a command by CPU time. The programs spend known amounts of it, so the machine's load changes no count.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"
for name in split threads waits reader deep; do program "$name"; done

time_is_split() {
	record -- ./split 30 && samples_within 160 260 '^_start;.*;main;seventy' && samples_within 50 130 ';main;thirty' &&
		in_json '.stops.complete >= .totals.samples - 3 and .kind == "cpu" and .period_ns == 1000000' &&
		says 'next: fastunwind report out.rec' &&
		in_json 'any(.frames[].symbols[]; .file // "" | endswith("split.c"))'
}
samples_have_times() {
	local half
	half=$(in_json '.elapsed_ns / 2e9') || return
	"$fastunwind" report --format json --thread split --from "$half" out.rec | jq -e '.totals.samples | . > 10 and . < 290'
}
kernel_time_is_charged() {
	record -- ./reader && samples_within 150 260 '^_start;.*;main;reads;[^;]*read[^;]*;.' &&
		samples_within 20 70 ';main;computes' && in_json '[.missing_ns[]] | add == 0'
}
for person in ourselves user stranger; do
	be $person
	check "$who: time is split between two functions, at 1,000 Hz, with whole stacks" time_is_split
	check "$who: samples have their thread and their time" samples_have_times
	check "$who: time in the kernel is charged to the function that asked for it" kernel_time_is_charged
	check "$who: no wait fails or ends early" record --rate 10000 -- ./waits
done
check "without perf events it says so, and names the setting" says 'since perf events are refused'

be user
build_ids_are_right() {
	record -- ./split 2 &&
		in_json "any(.modules[]; .path == \"$(realpath split)\" and .build_id == \"$(readelf -n split | awk '/Build ID/ { print $3 }')\")"
}
check "the recording holds the program's build id" build_ids_are_right

options_work() {
	record --rate 250 --depth 2 -- ./split 20 && samples_within 35 65 '^main;(seventy|thirty)' &&
		says 'stopped at the depth limit'
}
check "--rate and --depth" options_work

missing_kernel_is_told() {
	record --sampler events -- ./reader && says 'kernel.perf_event_paranoid' &&
		"$fastunwind" report out.rec | head -n 1 | grep -E '[789][0-9.]+%'
}
check_with user "where the kernel cannot be sampled, a report opens with its share" missing_kernel_is_told

for person in ourselves stranger; do
	be $person
	check "$who: the program keeps its masks, results and descriptors" record -- ./threads
	check "$who: a thread that blocks every signal is sampled" samples_within 60 140 'start_thread;in_masked_thread'
	check "$who: so is a C11 thread" samples_within 60 140 ';in_iso_thread'
	check "$who: so is a child that ends with _exit" samples_within 60 140 ';main;in_child'
	check "$who: so is a signal handler, through its frame" samples_within 60 140 ';main;.*;in_handler'
done
check "with timers, threads that live for less than a period get their share" samples_within 30 260 ';in_brief_thread'

shortfall_is_noted() {
	record -- env -i ./split 20 && says 'of CPU time has no samples'
}
check "time in a program that escapes the helper is not left out silently" shortfall_is_noted

program split static -static 2>/dev/null
static_is_stopped() {
	record -- ./static 30 && says 'short ptrace stops at 100 Hz' && samples_within 15 35 '^_start;.*;main;'
}
check "without perf events, a static program is sampled by stops" static_is_stopped

be ourselves
kernel_has_frames() {
	record -- ./reader && samples_within 150 260 ';main;reads;.*;[a-z_0-9]*sys_read;' &&
		in_json 'all(.frames[]; .address // "" | tostring | test("ffffffff") | not)'
}
if grep -q '^[1-9a-f]' /proc/kallsyms; then
	check_with kernel "the kernel's frames have names, and no addresses" kernel_has_frames
else
	skip "the kernel's frames have names, and no addresses" "its addresses are hidden"
fi

# is_sampled PATTERN COMMAND...
is_sampled() {
	record -- "${@:2}" && samples_within 110 190 "$1" && in_json '.stops.complete >= 0.95 * .totals.samples'
}
check_with 'kernel|user' "a static program" is_sampled '^_start;.*;main;(seventy|thirty)' ./static 15
check_with 'kernel|user' "a child with an empty environment" is_sampled ';main;(seventy|thirty)' env -i ./split 15
musl_is_sampled() {
	CC=musl-gcc program split musl && record -- ./musl 15 && samples_within 110 190 ';main;(seventy|thirty)'
}
if command -v musl-gcc >/dev/null; then
	check_with 'kernel|user' "a program for musl" musl_is_sampled
else
	missing "a program for musl" musl-tools
fi
go_is_sampled() {
	GOCACHE=$PWD/go-cache CGO_ENABLED=0 go build -ldflags='-s -w' -o busy "$top_srcdir/tests/profile/programs/busy.go" &&
		is_sampled '^runtime.goexit[^;]*;runtime.main;main.main;main.work' ./busy
}
if command -v go >/dev/null; then
	check_with 'kernel|user' "a stripped Go program" go_is_sampled
else
	missing "a stripped Go program" golang-go
fi

deep_stacks_are_joined() {
	record -- ./deep 200 && in_json '.joined > 150 and .joined <= .stops.complete' &&
		samples_within 70 130 '^_start;.*;main;first_caller;(descend;){201}at_first_bottom' &&
		samples_within 70 130 '^_start;.*;main;second_caller;(descend;){201}at_second_bottom'
}
check_with 'kernel|user' "stacks deeper than the copy are completed from memory, and counted apart" deep_stacks_are_joined

large_frame_is_crossed() {
	program buffer && record -- ./buffer && samples_within 90 130 '^_start;.*;main;with_buffer;' &&
		in_json '.joined > 80'
}
check_with 'kernel|user' "so are stacks below one frame that is larger than the copy" large_frame_is_crossed

stale_joint_gets_no_caller() {
	program stale && record -- ./stale && samples_within 0 0 'shallow_caller;.*at_bottom' &&
		samples_within 10 "$any" '^_start;.*;main;deep_caller;with_buffer;at_bottom'
}
check_with 'kernel|user' "a joint that has returned does not get the callers of what ran next" stale_joint_gets_no_caller

daemon_is_followed() {
	local command=(sh -c '(sleep 0.2; exec ./split 10) </dev/null >/dev/null &')
	record --follow -- "${command[@]}" && samples_within 70 130 ';main;(seventy|thirty)' && ! says 'add --follow' &&
		record -- sh -c 'sleep 1 & sleep 0.1' && says 'add --follow'
}
for person in ourselves stranger; do
	be $person
	check "$who: --follow follows a daemon, and the summary suggests it" daemon_is_followed
done
finish
