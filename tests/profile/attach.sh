#!/bin/bash
# Sampling a process that is running, and what is said when that cannot be done.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"
need perl
for name in server crowd split waits; do program "$name"; done

# start COMMAND...: runs it until its first line. It reads from descriptor 8 and writes to 9.
start() {
	rm -f in out out.rec && mkfifo in out || return
	"${as[@]}" "$@" <in >out &
	server=$!
	exec 8>in 9<out
	read -r -t 60 _ <&9
}

# Starts the profiler, and waits until it answers, which it does once it is sampling.
attach() {
	env --default-signal=INT "${as[@]}" "$fastunwind" profile -o out.rec --pid "$server" 2>summary 8>&- 9<&- &
	profiler=$!
	for _ in $(seq 600); do
		"$fastunwind" profile --snapshot "$profiler" >/dev/null 2>&1 && return
		kill -0 "$profiler" && sleep 0.02 || return
	done
}

work() {
	echo >&8 && read -r -t 60 _ <&9
}

# Lets the server end, and gives its status.
stop() {
	exec 8>&-
	wait "$server"
}

# all_are_sampled LEAST MOST
all_are_sampled() {
	start ./server && attach && work && stop && wait "$profiler" && cat summary || return
	for name in early_thread late_thread early_child late_child; do
		samples_within "$1" "$2" "^(_start|[_a-zA-Z]*clone3?|thread_start);.*;$name" || return
	done
	in_json '[.threads[].name] | contains(["early", "late"])' && in_json '.command == "./server"'
}
for person in ourselves user; do
	be $person
	check_with 'kernel|user' "$who: threads and children, old and new, are sampled until the end" all_are_sampled 120 180
done
be stranger
check "without perf events, stops sample them all" all_are_sampled 3 18
check "and the summary says why" says 'short ptrace stops at 100 Hz, since perf events are refused'

stops_end_no_wait() {
	record --sampler ptrace --rate 250 -- ./waits && samples_within 3 "$any" .
}
stops_keep_to_kernel_time() {
	program yielders && record --sampler ptrace --rate 250 -- ./yielders && samples_within 1 "$any" . &&
		samples_within 0 $(($(in_json '.kernel_ns / .period_ns | ceil') + 10)) 'sched_yield;'
}
if [ "$(uname -m)" = x86_64 ]; then
	check "a stop ends no wait" stops_end_no_wait
	check "a call in which threads wait for a CPU gets no more than the kernel's time" stops_keep_to_kernel_time
fi

# Freeing that memory takes longer than a period, so a stop is tried on a process that is ending.
end_is_noticed() {
	for _ in 1 2 3; do
		# shellcheck disable=SC2016 # for perl
		timeout -s KILL 60 "$fastunwind" profile --sampler ptrace --rate 250 -o out.rec -- \
			perl -MPOSIX -e '$x = "a" x 1e8; POSIX::_exit(0)' || return
	done
}
check "a command that ends while a stop waits for it is seen to end" end_is_noticed

ends_by() {
	start ./server && attach && kill "-$1" "$profiler" || return
	wait "$profiler"
	local status=$?
	work && stop && { [ "$1" = KILL ] || { test "$status" = 0 && in_json '.kind == "cpu"'; }; }
}
waits_are_seen() {
	start ./server && record --wall --rate 100 --duration 0.3 --pid "$server" && work && stop &&
		in_json '.elapsed_ns >= 3e8 and .elapsed_ns < 20e9' &&
		samples_within 15 "$any" '^_start;.*;main;await_input;epoll_wait' &&
		samples_within 15 "$any" ';early_thread;' && samples_within 15 "$any" ';early_child;'
}
for person in ourselves stranger; do
	be $person
	check "$who: Ctrl-C ends the profile, and not the process" ends_by INT
	check "$who: the process runs on when the profiler is killed" ends_by KILL
	check "$who: --wall --duration finds threads that were waiting already" waits_are_seen
done

be user
# refuses STATUS WORDS ARGUMENT...
refuses() {
	rm -f out.rec
	record "${@:3}"
	test $? = "$1" && says "$2" && test ! -e out.rec
}
check "no such process" refuses 1 'there is no process 2147483647' --pid 2147483647
check "a duration that is no number" refuses 2 '--duration takes seconds' --duration 1m --pid 2147483647
check "a process and a command" refuses 2 'not both' --pid 2147483647 true

other_user_is_refused() {
	local as=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	start sh -c 'echo; read -r _' && be "$1" && refuses 1 'no permission to sample process' --pid "$server" &&
		says 'root'
}
for person in user stranger; do
	if [ "$(id -u)" = 0 ]; then
		check "$person: another user's process" other_user_is_refused $person
	else
		skip "$person: another user's process" "only root can start one"
	fi
done

few_descriptors_are_told() {
	start ./crowd 100 60000 || return
	(ulimit -n $((100 + 2 * $(getconf _NPROCESSORS_CONF))) && record --duration 0.05 --pid "$server")
	kill "$server" && says 'threads were not sampled' && says 'ulimit -n'
}
check_with 'kernel|user' "too few descriptors" few_descriptors_are_told

# The first profiler uses up what the kernel lets each user lock for perf events.
little_memory_is_told() {
	start ./server && attach && (ulimit -l 0 && "${as[@]}" "$fastunwind" profile -o other.rec ./split 5 2>told)
	stop && wait "$profiler" && grep 'too little locked memory.*ulimit -l' told && in_json '.totals.samples > 20' other.rec
}
if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] && [ "$(cat /proc/sys/kernel/perf_event_mlock_kb)" -le 1024 ]; then
	check_with 'kernel|user' "too little locked memory" little_memory_is_told
else
	skip "too little locked memory" "this kernel sets no such limit"
fi

losses_are_told() {
	# shellcheck disable=SC2016 # for the inner shell
	record --sampler events --rate 10000 -- sh -c 'kill -STOP $PPID; ./split 40; kill -CONT $PPID; ./split 10' &&
		says 'were lost' && says 'lower --rate' && in_json '.missing_ns.lost > 0'
}
check_with 'kernel|user' "lost samples" losses_are_told
finish
