#!/bin/bash
# What --disable-static-tls adds to a warm capture.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=tests/support/other_build.sh
. "$top_srcdir/tests/support/other_build.sh"

other_build "$scratch/no-tls" --disable-static-tls CC="$CC" || exit 2
build no_tls "$top_srcdir/perf/"{no_tls,capture/contest}.c
for _ in 1 2 3 4 5; do
	./no_tls "$built_libs/libfastunwind.so" no-tls/lib/.libs/libfastunwind.so >>timings || exit 2
done
note "38 frames, with static TLS, ns" "$(field first_ns timings)"
note "38 frames, without, ns" "$(field second_ns timings)"
hold "the difference, ns" "$(field more_ns timings)" '<=' 10
finish
