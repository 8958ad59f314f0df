#!/bin/bash
# A capture at every instruction of code that has only derived rules.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/scenarios/runner.sh
. "$top_srcdir/tests/scenarios/runner.sh"
need gcc clang ld.lld
here=$top_srcdir/tests/derive
harness=$scratch/harness machine=x86_64
lacks=" $(detect_lacks | tr '\n' ' ')"

if [[ $lacks == *" step "* ]]; then
	skip "single steps" "$(explain_lack step)"
	finish
fi

# library COMPILER ARGUMENT...
library() {
	"$@" -shared -fPIC -fno-asynchronous-unwind-tables -Wl,-z,lazy -o libbare.so "$here"/{shapes.S,refused.S,compiled.c}
}

prepare() {
	mkdir "$harness" && (build_harness) && library gcc &&
		scenario_link stepped "$here/stepped.c" "$harness/heap.o" "$harness/harness.a" -L. -lbare -Wl,-rpath,"$scratch"
}

is_right_everywhere() {
	library "$@" && "$fastunwind" compile --dir tables libbare.so && [ "$(FASTUNWIND_PATH=tables ./stepped)" = pass ] && return
	FASTUNWIND_PATH=tables ./stepped
	return 1
}

needs_the_table() {
	./stepped | grep 'the trace ends early'
}

check "the program builds" prepare
check "without a table the traces end early" needs_the_table
check "gcc -O0, with symbols" is_right_everywhere gcc -O0
check "gcc -O2, with symbols" is_right_everywhere gcc -O2
check "gcc -O2, hardened and stripped" is_right_everywhere gcc -O2 -s -fstack-clash-protection -fstack-protector-all \
	-fcf-protection
check "gcc -Os, stripped, with lld's PLT" is_right_everywhere gcc -Os -s -fuse-ld=lld
check "clang -O2, stripped" is_right_everywhere clang -O2 -s
check "clang -O0, stripped, with lld's PLT" is_right_everywhere clang -O0 -s -fuse-ld=lld
finish
