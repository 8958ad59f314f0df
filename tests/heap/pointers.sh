#!/bin/bash
# A pointer that is easy to miss makes no false leak, and a stale one no false pass.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject pointers pointers.c -Wl,-z,now

# has_verdicts KEPT LOST: the numbers of blocks.
has_verdicts() {
	equal "$(total leaked) $(total unscanned)" "$2 $(($2 * 1000)) 0 0" &&
		{ (($1 == 0)) || has keep reachable "$1" $(($1 * 777)); }
}

# finds SCENARIO KEPT LOST
finds() {
	trace -- ./pointers "$1" && has_verdicts "$2" "$3"
}

check "the room that malloc_usable_size grants holds pointers" finds slack 4 1
for library in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
	check_with "$library" "that room" finds slack 4 1
done

reused() {
	exits 23 trace --fail-on-leaks -- ./pointers reused && has_verdicts 0 3
}
check "what a new block's last owner left in it hides no leak" reused
check_with libjemalloc.so.2 "what a last owner left" reused

check "a child keeps an inherited block that it has resized" finds unwritten-page 0 1
check "a process that has changed its user is searched" finds no-page-map 1 1

undumpable() {
	exits 1 trace --fail-on-leaks -- ./pointers undumpable-threads && noted "changed its user"
}
check "or, if it has threads, gets the reason why not" undumpable

terminated() {
	TERMINATE=1 exits 143 trace -- ./pointers vector && has_verdicts 1 0
}
if [ "$(uname -m)" != x86_64 ] || grep -qw avx /proc/cpuinfo; then
	check "the upper half of a vector register holds pointers" finds vector 1 0
	check "also in the thread that takes SIGTERM" terminated
else
	skip "vector registers" "the processor has no AVX"
fi
check "the search needs little of the stack that ends the process" finds small-stack 1 0
finish
