#!/bin/bash
# Calls and processes that could pass us by are traced, or else have a note and fail --fail-on-leaks.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject bypass bypass.c
subject library.so bypass.c -DLIBRARY=1 -shared -fPIC
subject early.so bypass.c -DLIBRARY=2 -shared -fPIC
subject own.so own_malloc.c -shared -fPIC

finds_leak() {
	exits 23 trace --fail-on-leaks -- "$@" && equal "$(total leaked)" "1 1000" && no_notes
}

# admits PATTERN COMMAND...
admits() {
	exits 1 trace --fail-on-leaks -- "${@:2}" && noted "$1"
}

finds_or_admits() {
	trace --fail-on-leaks -- "${@:2}"
	case $? in 23) equal "$(total leaked)" "1 1000" ;; 1) noted "$1" ;; *) false ;; esac
}

deep_bound() {
	finds_leak ./bypass deep-bound && LAZY=1 finds_leak ./bypass deep-bound &&
		CLEAN=1 trace --fail-on-leaks -- ./bypass deep-bound
}
check "a library opened with RTLD_DEEPBIND is traced" deep_bound
check_with libjemalloc.so.2 "RTLD_DEEPBIND" deep_bound

subject no_writes no_writes.c
under_filter() {
	trace -- ./no_writes && noted RTLD_DEEPBIND
}
check "a filter of the program's costs the tracing of such a library, not its life" under_filter

other_calls() {
	CALL=_exit finds_leak ./bypass deep-bound && CALL=signal finds_leak ./bypass deep-bound &&
		CLEAN=1 CALL=dlmopen finds_leak ./bypass deep-bound &&
		CLEAN=1 CALL=spawn admits LD_PRELOAD ./bypass deep-bound &&
		CALL=mmap trace --mmap -- ./bypass deep-bound && has call_libc live 1 1048576
}
check "and so are its other calls of the C library" other_calls

second_allocator() {
	subject second.so bypass.c -DLIBRARY=1 -shared -fPIC -l:libmimalloc.so.2
	export LIBRARY=./second.so
	CLEAN=1 admits "its own allocator" ./bypass "$1" && has produce allocated 40 2200 && has produce live 0 0 &&
		finds_or_admits "its own allocator" ./bypass "$1" && has produce live 1 1000
}
if [ -z "$(LD_PRELOAD=libmimalloc.so.2 env true 2>&1)" ]; then
	check "an allocator that it brings along is traced, and gets a note" second_allocator deep-bound-allocator
	check "also in a namespace" second_allocator namespace
else
	missing "an allocator that a library brings along" libmimalloc.so.2
fi

namespace() {
	export LIBRARY=./library.so
	finds_leak ./bypass namespace && has produce allocated 41 3200 && CLEAN=1 trace --fail-on-leaks -- ./bypass namespace
}
check "a library opened with dlmopen is traced" namespace

late_namespace() {
	export CLEAN=1
	LIBRARY=./early.so admits "dlmopen, whose constructors" ./bypass namespace && has keep reachable 1 5 &&
		LD_LIBRARY_PATH=. LIBRARY=library.so admits "dlmopen, whose calls" ./bypass namespace
}
check "what dlmopen hides gets a note, and makes no false leak" late_namespace
check "free is traced by any of its names" finds_leak ./bypass handle

wrappers() {
	finds_leak ./bypass wrappers && equal "$(jq '[.stacks[].values | select(.reachable_bytes == 5)] | length' heap.json)" 1
}
check "reallocarray and strdup are traced" wrappers
check_with libmimalloc.so.2 "reallocarray and strdup" wrappers

separate_heap() {
	admits mi_heap ./bypass separate-heap && noted "was forked from" && equal "$(total leaked)" "0 0"
}
check_with libmimalloc.so.2 "blocks that we never see make no false leak, nor in a child," separate_heap

jemalloc() {
	finds_leak ./bypass jemalloc && has use_jemalloc allocated 5 6083 && has use_jemalloc reachable 2 19
}
check_with libjemalloc.so.2 "mallocx, rallocx and sdallocx" jemalloc
check "a program that looks for mallocx finds none of ours" trace -- ./bypass no-jemalloc

# shellcheck disable=SC2016 # the inner shell expands it
ahead() {
	finds_leak sh -c 'LD_PRELOAD=./own.so:$LD_PRELOAD exec ./bypass lose' &&
		admits "own.so, which comes before ours" ./bypass ahead
}
check "an allocator that a script puts in front of us is traced, or named" ahead

check "an end by syscall() is searched" finds_leak ./bypass syscall
check "an end by the instruction itself gets a note" admits "ended by a raw system call" ./bypass instruction

daemon() {
	exits 23 trace --follow --fail-on-leaks -- ./bypass daemon && no_notes &&
		CLEAN=1 trace --follow --fail-on-leaks -- ./bypass daemon
}
check "both processes of daemon() are searched" daemon
check "a child is traced under a small limit on files" finds_leak ./bypass small-files
check "a child without descriptors does not pass" finds_or_admits "ulimit|descriptor|open files" ./bypass no-descriptors
HARD=64 check "the search goes beyond a soft limit on descriptors" finds_leak ./bypass no-descriptors-at-exit
check "and names a hard one" admits "no free descriptor" ./bypass no-descriptors-at-exit
check "a child that is killed does not pass" admits "signal" ./bypass killed-child
check "nor does one that starts without our library" finds_or_admits "LD_PRELOAD" ./bypass spawns-bare
check "nor one that is still running" admits "still running" sh -c 'sleep 1 >/dev/null & sleep 0.1'

unannounced() {
	mkfifo gate && exec 7<>gate && admits "still running" sh -c 'exec ./bypass leaves-child <gate 7>&-'
}
check "nor one that has yet to announce itself" unannounced

# The shell races with the end of its parent, and waits at the gate if it wins.
unclosed_shell() {
	local _
	CLEAN=1 SHELL_COMMAND=: trace --fail-on-leaks -- ./bypass shell && mkfifo shell_gate && exec 7<>shell_gate || return
	for _ in {1..8}; do
		SHELL_COMMAND='read -r line' admits "still running|/bin/sh was not traced" \
			sh -c 'exec ./bypass shell <shell_gate 7>&-' || return
	done
}
check "nor a shell from popen() that nobody waits for" unclosed_shell
if ./bypass namespaces; then
	check "a child in new PID and mount namespaces is searched" finds_leak ./bypass namespaces
	NETWORK=1 check "one in a new network namespace does not pass" finds_or_admits "namespace" ./bypass namespaces
else
	skip "children in other namespaces" "this user cannot make any"
fi
finish
