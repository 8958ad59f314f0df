#!/bin/bash
# What `fastunwind stack` says of a hang: descendants, the owners of mutexes, and deadlocks.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
need gdb
need_tracing
subject_as subject

# Exactly the waits that the subject announced are shown.
has_true_owners() {
	jq -r '.stacks[].threads[] | select(.mutex) | "waits \(.tid) \(.mutex.owner) \(.mutex.address)"' seen | sort |
		diff - <(grep '^waits' said | sort)
}

launch_locks() {
	launch "$@" && eventually all_are S >/dev/null
}

names_a_ring() {
	# shellcheck disable=SC2016 # jq's variables
	launch_locks "$1" ring && look "$pid" && has_true_owners && holds '(.deadlocks | map(length)) == [3]' &&
		holds '.deadlocks[0] as $ring | [.stacks[].threads[]] as $all |
			all(range(3); . as $i | any($all[]; .tid == $ring[$i] and .mutex.owner == $ring[($i + 1) % 3]))'
}

prints_owners() {
	local tid owner address
	launch_locks ./locks ring && "$fastunwind" stack --names-only "$pid" >text && cat text &&
		[ "$(grep -c '^Deadlock:' text)" = 1 ] && [ "$(grep -c '^  thread [0-9]* waits for mutex' text)" = 3 ] || return
	while read -r _ tid owner address; do
		grep "^Thread $tid .*waits for mutex $address, held by thread $owner" text || return
	done < <(grep '^waits' said)
	"$fastunwind" stack --raw "$pid" | "$fastunwind" symbolize --names-only | grep -q join_ring
}

a_timed_wait_is_no_deadlock() {
	launch_locks ./locks timed && look "$pid" && has_true_owners && holds '.deadlocks == []'
}

in_a_core() {
	launch_locks ./locks ring && dump_by_gdb && look --core dumped && has_true_owners &&
		holds '(.deadlocks | map(length)) == [3]'
}

# The mutexes hold the ids that the threads have inside.
in_a_pid_namespace() {
	launch unshare -Urpf --kill-child ./locks ring && pid=$(pgrep -P "$pid") && eventually all_are S >/dev/null &&
		look "$pid" && holds '(.deadlocks | map(length)) == [3]' &&
		holds "[.stacks[].threads[] | select(.mutex.owner == $pid)] | length == 2"
}

across_processes() {
	has_both() { look --children "$pid" && jq -se 'map(.deadlocks[]) | map(length) == [2]' seen; }
	launch ./locks shared && eventually has_both && has_true_owners && look "$pid" &&
		holds '.deadlocks == [] and all(.stacks[].threads[]; .mutex == null)'
}

# Two children, of which the first has one of its own and the second ends once no shell is left to reap it.
takes_descendants() {
	local child
	# shellcheck disable=SC2016 # for the inner shell
	launch bash -c '(./subject workers 1; true) &
		until grep -qx sleep /proc/$$/comm; do sleep 0.01; done & exec sleep 300' && child=$(awk '{ print $2; exit }' said) &&
		subject=$(awk '/^Tgid/ { print $2 }' "/proc/$child/status") &&
		trap 'kill -KILL "$pid" "$subject"' EXIT && eventually pgrep -r Z -P "$pid" &&
		eventually grep -q "^truth $subject " said && look --children "$pid" && [ ! -s warned ] &&
		jq -se "length == 3 and .[0].pid == $pid and .[0].parent == null and .[1].parent == $pid and
			.[2].parent == .[1].pid and .[2].pid == $subject and all(.[].stacks[]; .stop == \"complete\")" seen &&
		"$fastunwind" stack --names-only --children "$pid" | grep "^Process $subject (.*), child of [0-9]*, 3 threads" &&
		refuses 2 'needs a process id' --children --core core
}

# The command is among the descendants of its own shell.
leaves_itself_out() {
	bash -c '"$0" stack --json --names-only --children $$ >seen; true' "$fastunwind" && jq -se 'length == 1' seen
}

ends_meanwhile() {
	launch_still ./subject workers 3 && MEDDLE_END=1 LD_PRELOAD=./meddle.so "$fastunwind" stack --json --names-only "$pid" >seen 2>warned &&
		grep "warning: process $pid ended.*while it was read" warned && holds .cut_short
}

gcc -O2 -D_GNU_SOURCE -pthread "$here/locks.c" -o locks
gcc -O2 -D_GNU_SOURCE -pthread -static "$here/locks.c" -o static
gcc -O2 -D_GNU_SOURCE -shared -fPIC "$here/meddle.c" -o meddle.so
check "owners of each kind of mutex, a deadlock, and nothing in doubt" names_a_ring ./locks
check "the same in a static program" names_a_ring ./static
check "as text" prints_owners
check "a wait with a time limit is no deadlock" a_timed_wait_is_no_deadlock
check "in a core" in_a_core
if unshare -Urpf true 2>/dev/null; then
	check "in another namespace of ids" in_a_pid_namespace
else
	skip "in another namespace of ids" "this machine allows no user namespace"
fi
check "a deadlock of two processes" across_processes
check "--children" takes_descendants
if ((ptrace_scope == 0 || EUID == 0)); then
	check "--children leaves the command itself out" leaves_itself_out
else
	skip "--children leaves the command itself out" "ptrace_scope forbids tracing a parent"
fi
check "a process that ends while it is read" ends_meanwhile
finish
