#!/bin/bash
# What the search for leaks starts from, and what it must not.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject roots roots.c -Wl,-z,now

# finds SCENARIO KEPT LOST: the numbers of blocks.
finds() {
	trace --follow -- ./roots "$1" && equal "$(total leaked)" "$3 $(($3 * 1000))" &&
		{ (($2 == 0)) || has keep reachable "$2" $(($2 * 777)); }
}

check "shared, file-backed, protected and sbrk memory holds pointers, and so do epoll events" finds places 10 1
check "an arena that glibc maps hides no leak" finds mapped-arena 0 1
check "stacks without guard mappings are told from their neighbours" finds merged-stacks 2 5
check "a stack that the program has taken back is its own memory" finds reused-stack 1 0
check "a fiber inside a frame of the main thread leaves the frames below it alive" finds fiber-in-main 1 0
check "and so does one inside a frame of another thread" finds fiber-in-thread 1 0
check "and a signal's stack" finds signal-stack 1 0
check "the child of a large parent keeps blocks through inherited ones" finds large-parent 2 1
GRANDCHILD=1 check "also while its own child shares its pages" finds large-parent 2 1
BLOCKS=6000 check "and so does the child of a small one" finds large-parent 2 1

random_graphs() {
	local seed kind blocks bytes
	for seed in 1 2 3; do
		SEED=$seed trace -- ./roots graph >model || return
		for kind in leaked possible reachable; do
			read -r blocks bytes && has build_graph "$kind" "$blocks" "$bytes" || return
		done <model
	done
}
check "random graphs get the verdicts of a model" random_graphs
check_with libjemalloc.so.2 "random graphs" random_graphs
finish
