#!/bin/bash
# The manual's tracing allocator.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

example() {
	build leaks "$top_srcdir/man/examples/leaks.c" && ./leaks >printed && cat printed &&
		[ "$(grep "never freed" printed)" = "300 bytes were never freed:" ] && grep -q " frame " printed
}
check "the example lists the one block that was never freed" example
finish
