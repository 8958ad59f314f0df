#!/bin/bash
# The library inside a program built with AddressSanitizer, and under valgrind: exact stacks, and no false report.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/scenarios/runner.sh
. "$top_srcdir/tests/scenarios/runner.sh"

if sanitized; then
	skip "other hosts" "all.sh already runs in a sanitized program, which valgrind cannot run"
	finish
fi

CFLAGS="$CFLAGS -fsanitize=address" scenario_label="ASan: " \
	run_scenarios ordinary stale_stack smashed_frame_pointer garbage_context dlclose_reuse jit_fallback readable

need valgrind
scenario_wrapper="valgrind -q --error-exitcode=9" scenario_label="valgrind: " \
	run_scenarios ordinary stale_stack fiber errno_kept jit_fallback readable
finish
