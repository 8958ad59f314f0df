#!/bin/bash
# musl, dynamic and static. The build has no static TLS, so that dlopen() can load it; tests/derive has the other kind.
# shellcheck source=tests/ports/port.sh
. "${top_srcdir:?}/tests/ports/port.sh"
need musl-gcc

build_port musl CC=musl-gcc --disable-static-tls
CC=musl-gcc scenario_tables=yes
# shellcheck disable=SC2046 # names. musl takes many seconds to start that case's threads.
try dynamic $(libc_cases thread_memory)
scenario_variant=-static try static ordinary through_libc depot_and_raw_trace nested_signals stack_overflow \
	smashed_return thread_churn
try_drop_in backtrace
finish
