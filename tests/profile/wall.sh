#!/bin/bash
# Sampling by the wall clock. Load only makes waits longer, so counts have a floor and no ceiling.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"

sleeps_in_full() {
	local start=${EPOCHREALTIME/[.,]/}
	record "$@" -- sleep 2 && ((${EPOCHREALTIME/[.,]/} - start >= 2000000)) && in_json '.elapsed_ns >= 2e9'
}
check "sleep 2 takes two seconds by CPU time" sleeps_in_full
check "and has next to no samples" samples_within 0 20 .
check "sleep 2 takes two seconds by the wall clock" sleeps_in_full --wall
check "and spends them in its sleep" samples_within 1500 "$any" 'nanosleep'

for name in waits split crowd pingpong; do program "$name"; done
running_is_sampled() {
	record --wall -- sh -c './split 20; true' && samples_within 100 "$any" ';main;seventy' && samples_within 150 "$any" 'wait'
}
crowd_is_accounted_for() {
	record --wall -- ./crowd 1000 500 && samples_within 300000 "$any" 'start_thread;doze;.*nanosleep'
}
for person in ourselves user stranger; do
	be $person
	check "$who: no wait fails or ends early" record --wall --rate 10000 -- ./waits
	check "$who: a child runs while its parent waits" running_is_sampled
	check "$who: the time of 1,000 threads is accounted for" crowd_is_accounted_for
done

be ourselves
switches_give_all_registers() {
	program sleeper && record --wall -- ./sleeper && samples_within 290 "$any" 'start_thread;with_variable_frame;' &&
		in_json 'any(.stacks[]; .waiting)'
}
check_with kernel "context switches give whole stacks through a frame of unknown size" switches_give_all_registers

fast_switching_is_accounted_for() {
	record --wall -- ./pingpong && in_json '.totals.samples | . > 1900' && in_json '.totals.samples * .period_ns < 2.05 * .elapsed_ns'
}
check "processes that switch very often have all their time" fast_switching_is_accounted_for
be user

waits_are_whole() {
	program sleeper sleeper "$@" && record --wall -- ./sleeper &&
		samples_within 150 "$any" 'start_thread;with_stack_arguments;nap[^;]*;.*nanosleep' &&
		samples_within 150 "$any" '^_start;.*;main;.*join'
}
line_feed_in_name() {
	cp sleeper $'line\nfeed' && record --wall -- $'./line\nfeed' && samples_within 150 "$any" '^_start;.*;main;.*join'
}
if [ "$(uname -m)" = x86_64 ]; then
	check "waiting threads have whole stacks" waits_are_whole
	check "also in code without unwind data" waits_are_whole -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables
	check "also in code that keeps frame pointers" waits_are_whole -fno-omit-frame-pointer
	check "also in code that is not optimised" waits_are_whole -O0 -fno-omit-frame-pointer
	check "a frame of unknown size gets no invented caller" samples_within 150 "$any" '^(.*start_thread;)?with_variable_frame;'
	check "a program with a line feed in its name" line_feed_in_name
else
	skip "waiting threads have whole stacks" "the kernel does not tell a waiting thread's link register"
fi
finish
