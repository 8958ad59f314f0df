#!/bin/bash
# Generated code of another process: each way to announce it.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need gdb clang
need_tracing

launch_jit() {
	launch "$@" && trap 'kill -KILL "$pid"; rm -f "/tmp/perf-$pid.map"' EXIT
}

# walks PROGRAM HOW NAME: live, and in a core.
walks() {
	launch_jit "$1" "$2" wait && eventually all_are S && look "$pid" && has_calls inner_step "$3" outer_step main &&
		dump_by_gdb && look --core dumped && has_calls inner_step "$3" outer_step main && [ ! -s warned ]
}

invents_nothing() {
	launch_jit ./jit none wait && eventually all_are S && look "$pid" &&
		holds '.stacks[0] | .stop == "unknown-code" and (.frames | length) == 3'
}

keeps_names_in_raw_traces() {
	launch_jit ./jit map wait && eventually all_are S && "$fastunwind" stack --raw "$pid" |
		"$fastunwind" symbolize --names-only | grep 'first()' && look --no-demangle "$pid" && has_calls _Z5firstv
}

ignores_an_old_map() {
	launch_jit ./jit map wait && touch -d '1 hour ago' "/tmp/perf-$pid.map" && look "$pid" && ! grep first seen
}

ignores_another_users_map() {
	launch_jit ./jit map wait && chown 12345 "/tmp/perf-$pid.map" && look "$pid" && ! grep first seen &&
		[ "$(grep -c "perf-$pid.map is not used" warned)" = 1 ]
}

in_a_container() {
	launch unshare -Urmpf --kill-child sh -c 'exec 3<jit && mount -t tmpfs none /tmp && cat <&3 >/tmp/jit &&
		chmod +x /tmp/jit && exec /tmp/jit map wait' && pid=$(pgrep -P "$pid") && eventually all_are S && look "$pid" &&
		has_calls inner_step 'first()' outer_step main
}

# names_replaced_code HOW: each of the two functions is in a good part of the samples, with its true caller.
names_replaced_code() {
	local name
	"$fastunwind" profile -o jit.rec -- ./jit "$1" spin >id && rm -f "/tmp/perf-$(<id).map" &&
		"$fastunwind" report -f folded jit.rec | tee folded || return
	for name in 'first()' second@1; do
		awk -v want="main;outer_step;$name;inner_step" '{ all += $NF } index($0, want) { ours += $NF }
			END { exit ours < all / 5 }' folded || return
	done
}

# A function may be gone when its samples are walked, so not all are whole. Those that reach main must be right.
profiles_each_list() {
	local how
	for how in map gdb libgcc; do
		"$fastunwind" profile -o jit.rec -- ./jit "$how" spin >id && rm -f "/tmp/perf-$(<id).map" &&
			"$fastunwind" report -f folded jit.rec | grep inner_step | tee folded &&
			grep -q 'main;outer_step;[^;]*;inner_step' folded &&
			! grep main folded | grep -v 'main;outer_step;[^;]*;inner_step' || return
	done
}

heap_sees_registration() {
	"$fastunwind" heap -o jit.rec -- ./jit libgcc allocate && "$fastunwind" report -f folded jit.rec | grep inner_step |
		tee folded && grep -q . folded && ! grep -v 'main;outer_step;[^;]*;inner_step' folded
}

if [ "$(uname -m)" = x86_64 ]; then
	gcc -O2 -D_GNU_SOURCE "$here/jit.c" -o jit -shared-libgcc
	gcc -O2 -D_GNU_SOURCE "$here/jit.c" -o static -static
	check "rules from the instructions at a perf map's start" walks ./jit map 'first()'
	check "a jitdump's unwind data" walks ./jit dump 'first()'
	check "GDB's list" walks ./jit gdb 'first()'
	check "__register_frame, in a stripped libgcc" walks ./jit libgcc '?'
	check "and in a static program" walks ./static libgcc '?'
	check "code of which nothing is known ends the stack" invents_nothing
	check "names in raw traces, and --no-demangle" keeps_names_in_raw_traces
	check "the map of an earlier process with that id" ignores_an_old_map
	if ((EUID)); then
		skip "a map of another user" "only root can give a file away"
	else
		check "a map of another user" ignores_another_users_map
	fi
	if unshare -Urmpf true 2>/dev/null; then
		check "a process with its own ids and its own /tmp" in_a_container
	else
		skip "a process with its own ids and its own /tmp" "this machine allows no user namespace"
	fi
	if sanitized; then
		skip "code that is replaced at one address" "a sanitizer's runtime must be loaded first"
	else
		check "code that is replaced at one address, in a jitdump" names_replaced_code dump
		check "samples through a perf map and through each list" profiles_each_list
		check "heap sees __register_frame" heap_sees_registration
	fi
else
	skip "a JIT of our own" "it writes x86-64 code"
fi
check "fuzzing" fuzz code_lists lists "$top_srcdir"/tools/target/code_lists.c \
	"$top_srcdir"/tools/common/{index,memory,message,text}.c "$top_srcdir"/lib/core/image/image.c \
	"$top_srcdir"/lib/core/{base/hash,cfi/index,cfi/entry}.c
finish
