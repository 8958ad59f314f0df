#!/bin/bash
# Counts, bytes, peaks and verdicts, with each allocator.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject blocks blocks.c
subject operators operators.cc

family() {
	trace -- ./blocks family && has use_each_call allocated 11 1023 && has use_each_call leaked 0 0 &&
		has use_each_call reachable 0 0 && has survive_failures allocated 2 30 &&
		has survive_failures reachable 1 10
}

verdicts() {
	trace -- "${1:-./blocks}" verdicts && has lose leaked 10 1000 && has lose indirect 0 0 &&
		has lose_large leaked 1 1048576 && has lose_list leaked 5 240 && has lose_list indirect 4 192 &&
		has lose_cycle leaked 2 64 && has lose_cycle indirect 1 32 && has lose_owner leaked 1 70 &&
		has keep_middle possible 1 200 && has keep reachable 6 300095 &&
		has keep_until_destructors reachable 0 0 && equal "$(total leaked)" "19 1049950"
}

operators() {
	trace -- ./operators && has use_each_form allocated 12 2047 && has use_each_form reachable 0 0 &&
		has keep_array reachable 1 48 && has lose leaked 3 120 && equal "$(total leaked)" "3 120"
}

keeps_allocator() {
	local own
	own=$(with "$1" ./blocks usable) && [ "$own" != "$(./blocks usable)" ] &&
		equal "$(with "$1" trace -- ./blocks usable)" "$own"
}

check "the malloc family is counted exactly" family
check "blocks are leaked, possibly leaked or reachable" verdicts
check "every form of new and delete is counted once, and bad_alloc passes" operators
for library in libjemalloc.so.2 libtcmalloc_minimal.so.4 libmimalloc.so.2; do
	if [ -n "$(LD_PRELOAD=$library env true 2>&1)" ]; then
		missing "tracing over $library" "$library"
		continue
	fi
	check "the program keeps $library" keeps_allocator "$library"
	for test in family verdicts operators; do
		check "$test over $library" with "$library" "$test"
	done
done

fixed_address() {
	subject fixed blocks.c -no-pie -fno-pie -O0 && verdicts ./fixed && no_notes
}
check "verdicts in an unoptimised program at a fixed address" fixed_address

others() {
	trace -- ./blocks pvalloc && has use_pvalloc allocated 1 100 &&
		trace -- ./blocks stack && has keep_on_stack reachable 1 33
}
check "pvalloc is counted, and the callers of exit keep their blocks" others

guarded() {
	trace -- ./blocks guarded && equal "$(total leaked)" "0 0" && equal "$(total unscanned)" "0 0"
}
check "the search steps around pages that cannot be read" guarded

sparse() {
	trace -- ./blocks sparse && has keep_far_apart reachable 3 7
}
if printf '6.7\n%s\n' "$(uname -r)" | sort -VC; then
	check "the search skips memory that was only reserved" sparse
else
	skip "the search skips memory that was only reserved" "needs Linux 6.7"
fi

peak() {
	trace -- ./blocks peak && has before_peak peak 1 1000 && has at_peak peak 3 60000 && has after_peak peak 0 0
}
check "the peak's owners are exact" peak

depth() {
	trace --depth 10 -- ./blocks repeat && equal "$(jq -c '[.stacks[].frames | length]' heap.json)" "[10]" &&
		grep "1 stopped at the depth limit" summary && trace -- ./blocks repeat && grep "1 of 1 stacks complete" summary
}
check "--depth cuts stacks, and the summary says so" depth

bounded() {
	local size
	ROUNDS=100 trace -- ./blocks repeat && size=$(wc -c <heap.rec) && ROUNDS=300000 trace -- ./blocks repeat &&
		has recurse allocated 300000 300000 && (($(wc -c <heap.rec) < size + 64 + 32 * $(jq '.timeline | length' heap.json)))
}
check "only the timeline grows with run time" bounded

limited() {
	ulimit -v 2000000 && trace -- ./blocks lose && has lose leaked 10 1000
}
check "tracing works under ulimit -v" limited
finish
