#!/bin/bash
# The scenarios through backtrace() and unw_backtrace(), in programs that were built for glibc and libunwind.
# ALL_SCENARIOS=1 runs every case through both.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/compat/common.sh
. "$top_srcdir/tests/compat/common.sh"
# shellcheck source=tests/scenarios/runner.sh
. "$top_srcdir/tests/scenarios/runner.sh"
not_sanitized
need_libunwind

# These load the unwinder themselves, which a preload would forestall.
mapfile -t late < <(grep -l harness/late.h "$scenarios"/cases/*.c)
# Single-stepping takes seconds, and the two calls run the same instructions: by default they share those cases.
mapfile -t stepped < <(grep -l '^// needs:.* step' "$scenarios"/cases/*.c)
# These are slow, and measure only the core's memory and instructions.
measures=' thread_memory longjmp_out_cost '
scenario_lacks=static

# run_through CALL LIBRARIES TURN
run_through() {
	local scenario_adapter=$1 scenario_label="$1: " source names=() turn=$3
	for source in "$scenarios"/cases/*.c; do
		[[ " ${late[*]} " != *" $source "* ]] || continue
		[[ " ${stepped[*]} " != *" $source "* || -n ${ALL_SCENARIOS:-} ]] || ((turn++ % 2)) || continue
		[[ $measures != *" $(basename "$source" .c) "* || -n ${ALL_SCENARIOS:-} ]] || continue
		names+=("$source")
	done
	scenario_libs=$2 scenario_preload=$compat run_scenarios "${names[@]}"
}

run_through backtrace '' 0
# libunwind blocks signals while it throws, and a single step is fatal then.
run_through unw_backtrace '-Wl,--no-as-needed -lgcc_s -lunwind' 1
# A plugin's backtrace() is bound to libc's, which is there first.
scenario_adapter=unw_backtrace scenario_libs=-lfastunwind-compat scenario_label="linked: " run_scenarios "${late[@]}"
finish
