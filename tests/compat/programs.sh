#!/bin/bash
# Real programs, as their packages have them: we do the walking, and the stacks are those that they gave before.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/compat/common.sh
. "$top_srcdir/tests/compat/common.sh"
not_sanitized
need python3

compile "$CC" subject.o -c "$here/subject.c" && compile "$CC" shapes.o -c "$here/shapes.c"

link_subject() {
	compile "$CC" subject subject.o shapes.o -Wl,--no-as-needed "$@"
}

# check_with LIBRARY NAME COMMAND...
check_with() {
	if link_subject -l:"$1" 2>/dev/null; then check "${@:2}"; else missing "$2" "$1"; fi
}

# same_stacks CALL LEAST FUNCTION: which prints at least that many stacks.
same_stacks() {
	as_before "$3" && (($(wc -l <after) >= $2)) && served "$1" "$2"
}

# Modules move from run to run, by whole pages.
without_load_addresses() {
	sed -E 's/ *0x[0-9a-f]+([0-9a-f]{3})\b/ \1/g'
}

heaptrack_stacks() {
	rm -f trace.*
	heaptrack -o trace ./subject >/dev/null &&
		heaptrack_print -f trace.* --flamegraph-cost-type allocations -F folded >/dev/null &&
		grep descend folded | without_load_addresses | sort
}

gperftools_heap_stacks() {
	HEAPPROFILE=profile ./subject 2>/dev/null && python3 "$here/stacks.py" heap profile.0001.heap
}

gperftools_cpu_stacks() {
	CPUPROFILE=profile CPUPROFILE_FREQUENCY=250 ./subject spin 2>/dev/null && python3 "$here/stacks.py" cpu profile
}

jemalloc_stacks() {
	rm -f jeprof.*
	MALLOC_CONF=prof:true,lg_prof_sample:0,prof_final:true ./subject && python3 "$here/stacks.py" heap jeprof.*
}

# The short form stops at main, so only the full one makes complete captures.
rust_stacks() {
	RUST_BACKTRACE=1 ./panics 2>&1 && RUST_BACKTRACE=full ./panics 2>&1 | without_load_addresses
}

rust_panics() {
	# It would try to join the jobserver of make, whose descriptors are closed here.
	env -u MAKEFLAGS -u MFLAGS "$rustc" -C opt-level=1 -g "$here/panics.rs" && as_before rust_stacks && grep panics::descend after &&
		grep -x 'caught: true' after && grep -x 'joined: true' after && served _Unwind_Backtrace 2 &&
		(($(counted _Unwind_Backtrace captures) == 4))
}

if command -v heaptrack >/dev/null && link_subject; then
	check "heaptrack" same_stacks unw_backtrace 30 heaptrack_stacks
else
	missing heaptrack heaptrack
fi
check_with libtcmalloc.so.4 "gperftools' heap profiler" same_stacks unw_init_local 10 gperftools_heap_stacks
check_with libprofiler.so.0 "gperftools' CPU profiler" same_stacks unw_init_local 2 gperftools_cpu_stacks
TCMALLOC_STACKTRACE_METHOD=libgcc \
	check_with libprofiler.so.0 "the same through libgcc" same_stacks _Unwind_Backtrace 2 gperftools_cpu_stacks
check_with libjemalloc.so.2 "jemalloc" same_stacks _Unwind_Backtrace 40 jemalloc_stacks
if rustc=$(command -p -v rustc || command -v rustc); then
	check "Rust's panics and their backtraces" rust_panics
else
	missing Rust rustc
fi
finish
