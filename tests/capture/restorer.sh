#!/bin/bash
# A trampoline whose rule comes from a table has the same flags from the walker and from the fast path.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

# 6 is FUW_FRAME_SIGNAL and FUW_FRAME_DERIVED.
keeps_flags() {
	build restorer "$top_srcdir/tests/capture/restorer.c" && "$fastunwind" compile --dir tables restorer &&
		FASTUNWIND_PATH=$PWD/tables ./restorer | tee /dev/stderr | grep -qx 666
}

if [ "$(uname -m)" = x86_64 ]; then
	check "a trampoline without CFI" keeps_flags
else
	skip "a trampoline without CFI" "it is x86-64 code"
fi
finish
