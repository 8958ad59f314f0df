#!/bin/bash
# Warm stacks, as consecutive captures share more or fewer frames, in four kinds of place.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"

build_contest plain speed.c
build_contest framed speed.c -DKEEPS_FRAME_POINTERS -fno-omit-frame-pointer
build_contest unloadable.so speed.c -fPIC -shared -Wl,-Bsymbolic,--build-id
build opener "$sources/opener.c"
./plain >plain.txt && ./framed >framed.txt && ./opener ./unloadable.so >unloadable.txt && ON_FIBER=1 ./plain >fiber.txt || exit 2

# cost PLACE UNWINDER: in the current pattern.
cost() {
	grep "^$pattern " "$1.txt" | field "$2_ns"
}

# judge NAME VALUE FLOOR, where - is no floor
judge() {
	if [ "$3" = - ]; then note "$1" "$2"; else hold "$1" "$2" '>=' "$3"; fi
}

# The floors are for each place, and then for a frame-pointer walk over ours in plain code.
while read -r pattern plain framed unloadable fiber walk name; do
	{ grep "^$pattern " plain.txt && echo "frame-pointers_ns $(cost framed frame-pointers)"; } >"$REPORT"
	note_each "$name" ns ns
	judge "$name: libunwind / ours" "$(ratio "$(cost plain libunwind)" "$(cost plain fastunwind)")" "$plain"
	judge "$name: frame pointers / ours" "$(ratio "$(cost framed frame-pointers)" "$(cost plain fastunwind)")" "$walk"
	judge "$name: libunwind / ours, with frame pointers" "$(ratio "$(cost framed libunwind)" "$(cost framed fastunwind)")" "$framed"
	judge "$name: libunwind / ours, unloadable" "$(ratio "$(cost unloadable libunwind)" "$(cost unloadable fastunwind)")" "$unloadable"
	judge "$name: libunwind / ours, on a fiber" "$(ratio "$(cost fiber libunwind)" "$(cost fiber fastunwind)")" "$fiber"
done <<END
first10 3 3 1.5 0.4 - first 10 frames
same32 8 - 5.5 0.6 1 38 frames
same128 10 - - - 1 134 frames
top4of32 2.7 4 2.3 0.6 - 38 frames, 4 of them new
top4of128 5 4.5 - - - 134 frames, 4 of them new
new32 1 2 1 - - 38 frames, 32 of them new
END
finish
