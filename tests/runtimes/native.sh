#!/bin/bash
# Real libraries without CFI: Boost.Context's fibers, and x264's assembly at every instruction.
# shellcheck source=tests/runtimes/common.sh
. "${top_srcdir:?}/tests/runtimes/common.sh"
need g++ x264
if sanitized; then
	skip "fibers and codecs" "a sanitizer changes the stack, and its runtime must come first"
	finish
fi

fiber_is_complete() {
	CC=g++ build fiber "$here/fiber.cc" -lboost_context && ./fiber && "$fastunwind" compile --deps --dir tables fiber >/dev/null &&
		FASTUNWIND_PATH=tables ./fiber
}

# wrong_steps [NAME=VALUE...]: how many traces differ from the calls that really ran, or end early.
wrong_steps() {
	rm -f report
	env LD_PRELOAD=./steps.so STEPS=110000 REPORT=report "$@" \
		x264 --quiet --threads 1 --preset slow --input-res 176x144 -o /dev/null video.yuv 2>/dev/null &&
		awk '$2 >= 110000 { print $4 }' report
}

codec_is_right() {
	local library with without
	library=$(ldd "$(command -v x264)" | awk '/libx264/ { print $3 }')
	head -c $((176 * 144 * 3 * 60 / 2)) <(cat "$library" "$library" "$library") >video.yuv
	build steps.so -fPIC -shared "$top_srcdir/perf/every_instruction.c" &&
		"$fastunwind" compile --dir tables "$library" || return
	without=$(wrong_steps) with=$(wrong_steps FASTUNWIND_PATH=tables)
	echo "wrong without the table: $without; with it: $with"
	[ "$without" -gt 2000 ] && [ "$with" -lt 300 ]
}

check "a fiber of Boost.Context ends as complete" fiber_is_complete
check "x264's assembly, against the calls that really ran" codec_is_right
finish
