#!/bin/bash
# The scenarios and the random trees, against a library that holds each of its results against the plain walker.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/scenarios/runner.sh
. "$top_srcdir/tests/scenarios/runner.sh"
# shellcheck source=tests/support/other_build.sh
. "$top_srcdir/tests/support/other_build.sh"

if sanitized; then
	skip "checked captures" "they have their own build, which a sanitizer would not change"
	finish
fi
check "the checked library builds" other_build "$scratch/checked" --enable-checked-captures --disable-dependency-tracking
built_libs=$scratch/checked/lib/.libs

# The second walk takes stack and time, which these cases measure or step through.
unfit=(stack_use small_sigaltstack signal_in_capture torn_prediction longjmp_out_cost)
# Here code is registered between the two walks, so they may rightly differ.
unfit+=(jit_while_capturing)
# shellcheck disable=SC2046,SC2086 # names are single words
scenario_label='checked: ' run_scenarios ${SCENARIOS:-$(find "${scenario_folders[@]}" -name '*.c' -printf '%f\n' |
	sed 's/\.c$//' | sort | grep -vxFf <(printf '%s\n' "${unfit[@]}"))}

trees_pass() {
	TREE_SEED=101 tree_libs=$built_libs tree_compilers=g++ tree_levels='-O0 -O2' \
		bash "$top_srcdir/tests/trees/trees.sh" | tee trees.log
	grep -q '^1\.\.' trees.log && ! grep -q '^not ok' trees.log
}
check "checked: the random trees" trees_pass
finish
