#!/bin/bash
# A program's own depot as a recording, read by `fastunwind report`.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need jq

# flame_graph EXAMPLE FUNCTION: runs it as its first comment says.
flame_graph() {
	build "$1" -O1 -g "$top_srcdir/man/examples/$1.c" -lfastunwind-symbols && "./$1" &&
		"$fastunwind" report -o "$1.html" "$1.rec" && grep -q '<script' "$1.html" && grep -q "$2" "$1.html"
}

# folded RECORDING OPTION...: the stacks from main on.
folded() {
	"$fastunwind" report --format folded "${@:2}" "$1" | sed 's/.*\bmain\b/main/' | tee /dev/stderr
}

sampled() {
	folded sample.rec | awk '/^main;work/ { sum += $NF } END { exit sum < 15 }'
}
check "the manual's sampler ends in a flame graph" flame_graph sample work
check "its samples are in the function that ran" sampled

traced() {
	[ "$(folded leaks.rec --value live_bytes)" = "main;traced_malloc 300" ] &&
		[ "$(folded leaks.rec --value allocated_bytes)" = "main;traced_malloc 1300" ] &&
		[ "$(folded leaks.rec)" = "main;traced_malloc 300" ]
}
check "the manual's allocator ends in a flame graph" flame_graph leaks traced_malloc
check "it opens on the block that was never freed" traced

check "builds" build weights -O1 -g "$here/weights.c" -lfastunwind-symbols
check "wrong arguments leave the old file, and errno" ./weights refusals

weights() {
	./weights stacks && folded own.rec | grep -v '^\[' | grep ^main | sort | diff - <(printf '%s\n' "main;cut 5" "main;near 7" "main;stacks;far;near 1000000000000" | sort) &&
		"$fastunwind" report own.rec | tee /dev/stderr | grep 'depot was full'
}
check "weights stay exact, stacks without one are left out, and a full depot gets a note" weights

through_handler() {
	./weights signal 2>stack && cat stack && grep -A1 '<signal handler called>' stack |
		grep " trap at .*weights.c:$(line_of TRAP weights.c) " &&
		"$fastunwind" report --format json own.rec | grep "\"line\": *$(line_of TRAP weights.c)\b"
}
check "in a plain array, the frame that a signal interrupted gets its own line" through_handler

into_pipe() {
	rm -f own.rec && mkfifo own.rec && { cat own.rec >piped.rec & } && ./weights stacks && wait && [ -p own.rec ] &&
		folded piped.rec | grep -x "main;near 7"
}
check "a pipe is written, and not replaced" into_pipe
finish
