#!/bin/bash
# Warm stacks, as consecutive captures share more or fewer frames.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"

build_contest plain speed.c
build_contest framed speed.c -DKEEPS_FRAME_POINTERS -fno-omit-frame-pointer
./plain >plain.txt && ./framed >framed.txt || exit 2

while read -r pattern floor frame_pointer_floor name; do
	grep "^$pattern " plain.txt >"$REPORT"
	walk=$(grep "^$pattern " framed.txt | field frame-pointers_ns)
	echo "frame-pointers_ns $walk" >>"$REPORT"
	ours=$(field fastunwind_ns "$REPORT")
	note_each "$name" ns ns
	hold "$name: libunwind / ours" "$(ratio "$(field libunwind_ns "$REPORT")" "$ours")" '>=' "$floor"
	[ "$frame_pointer_floor" = - ] ||
		hold "$name: frame pointers / ours" "$(ratio "$walk" "$ours")" '>=' "$frame_pointer_floor"
done <<END
first10 3 - first 10 frames
same32 8 1 38 frames
same128 10 1 134 frames
top4of32 2.7 - 38 frames, 4 of them new
top4of128 4 - 134 frames, 4 of them new
new32 1 - 38 frames, 32 of them new
END
finish
