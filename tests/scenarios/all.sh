#!/bin/bash
# Every case, without and with tables. Arguments, or SCENARIOS in the environment, name the cases to run instead.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
: "${scenario_tables=yes}"
# shellcheck source=tests/scenarios/runner.sh
. "$top_srcdir/tests/scenarios/runner.sh"

# shellcheck disable=SC2086 # a list of names
run_scenarios "$@" ${SCENARIOS:-}
finish
