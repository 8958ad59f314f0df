#!/bin/bash
# `fastunwind stack PID`.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
need eu-stack
need_tracing
subject_as subject

# Root can open any mapped file, and trace anyone.
unprivileged=()
((EUID)) || unprivileged=(setpriv --bounding-set=-all --inh-caps=-all)

stacks_are_true() {
	launch_still "$1" mixed && look "$pid" && is_true && [ ! -s warned ] && has_calls stand on_own_stack
}

equals_eu_stack() {
	launch_still ./subject mixed && "$fastunwind" stack --raw "$pid" >raw || return
	sed -n 's/^fuw:1 \([0-9]*\)\..* pc=0x\([0-9a-f]*\).*/\1 \2/p' raw >ours
	eu-stack -q -p "$pid" | awk '/^TID/ { tid = $2 + 0 } /^#/ { sub(/0x0*/, "", $2); print tid, $2 }' | diff - ours &&
		"$fastunwind" symbolize --names-only raw | grep "^Thread $pid \"subject\" of process $pid, sleeping:"
}

prints_text() {
	launch_still ./subject mixed && "$fastunwind" stack "$pid" >text || return
	cat text
	grep -qx "Process $pid (.*/subject), 7 threads" text && grep -qx '4 threads with the same stack' text &&
		[ "$(grep -c '^Thread [0-9]* "worker", sleeping' text)" = 3 ] && grep -q ' worker at .*subject\.c:[0-9]' text &&
		grep -qF '"a) "\x1b[1m\x0a\xff"' text && grep -q 'repeated 100 times' text
}

has_stored_shape() {
	local shape='[paths | map(strings) | join(".")] | unique - ["crash.address", "crash.cause", "crash.code", "crash.sender", "crash.signal"]'
	launch_still ./subject mixed && look "$pid" && holds ".version == 1 and .pid == $pid and .crash == null" &&
		jq -e '.version == 1' "$top_srcdir/tests/fixtures/stack-v1.json" &&
		holds "($(jq "$shape" "$top_srcdir/tests/fixtures/stack-v1.json")) - ($shape) == []"
}

takes_a_thread_id() {
	launch_still ./subject workers 200 && look "$(awk '{ print $2; exit }' said)" && is_true &&
		holds ".pid == $pid and [.stacks[].threads | length] == [1, 201]"
}

walks_the_vdso() {
	in_vdso() { look "$pid" && jq -e 'any(.stacks[].frames[]; .module == "linux-vdso.so.1")' seen; }
	launch ./subject vdso && eventually in_vdso && has_calls spin_in_vdso && [ ! -s warned ]
}

derives_rules() {
	plugin_as bare.so 300 -fno-asynchronous-unwind-tables -fomit-frame-pointer &&
		launch_still ./subject plugin ./bare.so && look "$pid" && has_calls stand plugin_call through_plugin &&
		holds 'any(.stacks[].frames[]; .flags == ["derived"])'
}

# Nothing can be derived for code that loses track of both its stack and its frame pointer, even if that is still good.
falls_back() {
	cat >odd.s <<-'EOF'
		.globl plugin_call; .type plugin_call, @function
		plugin_call: push %rbp; mov %rsp, %rbp; xor %eax, %eax; add %rax, %rbp; sub %rax, %rsp; call *%rdi; leave; ret
		.size plugin_call, . - plugin_call; .section .note.GNU-stack, ""
	EOF
	gcc -shared odd.s -o odd.so && launch_still ./subject plugin ./odd.so && look "$pid" &&
		has_calls stand plugin_call through_plugin && holds 'any(.stacks[].frames[]; .flags == ["fallback"])'
}

stays_stopped() {
	launch_still ./subject workers 2 && kill -STOP "$pid" && eventually all_are T && look "$pid" && is_true &&
		holds 'all(.stacks[].threads[]; .state == "stopped")' && eventually all_are T &&
		kill -USR1 "$pid" && sleep 0.1 && ! grep signalled said && kill -CONT "$pid" && eventually grep signalled said
}

# passes_signal_on STATUS [VARIABLE=VALUE]
passes_signal_on() {
	launch_still ./subject workers 1 || return
	env LD_PRELOAD=./meddle.so "${@:2}" "$fastunwind" stack --raw "$pid" >/dev/null
	[ $? = "$1" ] && eventually grep signalled said && eventually all_are S &&
		! grep 'TracerPid:.[1-9]' /proc/"$pid"/task/*/status
}

survives_churn() {
	launch ./subject churn || return
	for _ in {1..10}; do
		look "$pid" && holds 'all(.stacks[].threads[]; .problem == null) and ([.stacks[].threads[]] | length >= 4)' || return
	done
	kill -0 "$pid"
}

main_has_exited() {
	launch ./subject orphan && eventually grep -q '^State:.Z' "/proc/$pid/status" && eventually all_are SZ && look "$pid" &&
		is_true && holds '.stacks[0] | .threads[0].state == "exited" and .frames == [] and .stop == null' &&
		has_calls stand worker
}

reports_a_stuck_thread() {
	launch ./subject stuck && eventually grep -q "^truth $pid " said && eventually grep -q '^State:.D' /proc/"$pid"/task/*/status &&
		eventually all_are SD && look "$pid" && is_true &&
		holds '.stacks[1].threads == [.stacks[1].threads[0] | select(.problem == "cannot-be-stopped")]' &&
		{ [ "$(uname -m)" != x86_64 ] || holds 'any(.stacks[1].frames[].functions[]; .function == "stuck")'; }
}

# after_replacing LINK-OPTION RUNNER...: the program is deleted, and another build takes the library's place.
after_replacing() {
	cp subject doomed && plugin_as doomed.so 300 "$1" && launch_still "${@:2}" ./doomed plugin ./doomed.so &&
		rm doomed doomed.so && plugin_as doomed.so 900 -Dplugin_call=impostor "$1" &&
		"${@:2}" "$fastunwind" stack --json --names-only "$pid" >seen 2>warned && is_true &&
		has_calls stand plugin_call through_plugin && [ ! -s warned ]
}

in_another_namespace() {
	mkdir inside && plugin_as own.so 300 && plugin_as inside/own.so 900 -Dplugin_call=impostor &&
		launch_still unshare -Urm sh -c 'mount -t tmpfs none inside && cp subject own.so inside &&
			exec inside/subject plugin inside/own.so' &&
		look "$pid" && is_true && has_calls stand plugin_call through_plugin && [ ! -s warned ]
}

refuses_without_permission() {
	runner=("${unprivileged[@]}")
	launch ./subject private && refuses 1 'no permission.*ptrace_scope' "$pid"
}

refuses_traced() {
	launch ./subject traced && refuses 1 "already traced by process $BASHPID " "$pid"
}

refuses_32_bit() {
	./small &
	pid=$!
	trap 'kill -KILL "$pid"' EXIT
	eventually grep -q '^Name:.small' "/proc/$pid/status" && refuses 1 32-bit "$pid"
}

refuses_bad_arguments() {
	refuses 1 'no such process' 2147483647 && refuses 2 'one process id' && refuses 2 'not a process id' 12x &&
		refuses 2 'with --core' subject && refuses 2 'one process id' --core subject 1 &&
		refuses 2 exclude --json --raw 1 && refuses 2 'needs --core' --sysroot . 1
}

gcc -O2 -D_GNU_SOURCE -shared -fPIC "$here/meddle.c" -o meddle.so
subject_as static -static 2>/dev/null
check "stacks equal backtrace's: deep, and across a signal stack" stacks_are_true ./subject
check "the same in a static program" stacks_are_true ./static
check "text has names, states, groups and lines" prints_text
check "JSON has the keys of the stored version 1" has_stored_shape
check "a thread's id stands for its process" takes_a_thread_id
check "a thread in the vDSO" walks_the_vdso
if [ "$(uname -m)" = x86_64 ]; then
	check "raw addresses equal eu-stack's, and can be symbolized" equals_eu_stack
	check "rules are derived for code without any" derives_rules
	check "the fallback serves where none can be" falls_back
fi
check "a stopped process stays stopped" stays_stopped
check "a signal that arrives meanwhile is delivered" passes_signal_on 0
check "so it is when the command is killed half-way" passes_signal_on 137 MEDDLE_DIE=1
check "threads that start and end meanwhile" survives_churn
check "a main thread that has exited" main_has_exited
check "a thread that cannot be stopped is reported" reports_a_stuck_thread
check "deleted and replaced files" after_replacing -Wl,--build-id env
check "the same from memory, without privileges or a build id" after_replacing -Wl,--build-id=none "${unprivileged[@]}" env
if unshare -Urm true 2>/dev/null; then
	check "another mount namespace" in_another_namespace
else
	skip "another mount namespace" "this machine allows no user namespace"
fi
check "no permission" refuses_without_permission
check "already traced" refuses_traced
# It pauses when it has no argument, and exits otherwise.
# shellcheck disable=SC2016 # assembler
if echo '.globl _start; _start: mov $29, %eax; cmpl $1, (%esp); je 1f; mov $1, %eax; 1: int $128' |
	gcc -m32 -nostdlib -static -xassembler - -o small 2>/dev/null && ./small now 2>/dev/null; then
	check "a 32-bit process" refuses_32_bit
else
	skip "a 32-bit process" "this machine runs no i386 program"
fi
check "no such process, and bad arguments" refuses_bad_arguments
finish
