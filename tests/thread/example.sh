#!/bin/bash
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

build example "$top_srcdir/man/examples/backtrace_threads.c"
check "the example of fuw_backtrace_thread(3) shows two stacks" test "$(./example | grep -c '^thread [0-9]*: 0x')" = 2
finish
