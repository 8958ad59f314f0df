# shellcheck shell=bash
# Sourced after tap.sh by the scripts that run a libFuzzer target. FUZZ_SECONDS sets how long each one runs.

# fuzz NAME CORPUS ARGUMENT...: builds tests/fuzz/NAME.c with the sources and libraries given, and runs it.
fuzz() {
	local name=$1 corpus=$2
	shift 2
	mkdir -p "$corpus"
	clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -D_GNU_SOURCE \
		-include "${top_builddir:?}/config.h" -I"${top_srcdir:?}/lib/include" -I"$top_srcdir/lib" \
		-I"$top_srcdir/tools" -I"$top_srcdir" "$top_srcdir/tests/fuzz/$name.c" "$@" -o "fuzz-$name" &&
		"./fuzz-$name" -seed=1 -max_total_time="${FUZZ_SECONDS:-2}" -timeout=30 -verbosity=0 \
			-artifact_prefix="$top_builddir/fuzz-$name-" "$corpus"
}
