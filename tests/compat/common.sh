# shellcheck shell=bash
# Sourced after tap.sh by the drop-in's tests.
# shellcheck disable=SC2034 # the tests use it
here=${top_srcdir:?}/tests/compat
compat=${built_libs:?}/libfastunwind-compat.so

# not_sanitized: ends a script that preloads the library into programs which have no sanitizer.
not_sanitized() {
	sanitized || return 0
	skip "${0##*/}" "a sanitizer's runtime must be the first library"
	finish
}

# compile COMPILER OUTPUT ARGUMENT...: a program that knows nothing of us, unless the arguments say so.
compile() {
	$1 -O2 -fno-optimize-sibling-calls -fexceptions -D_GNU_SOURCE -pthread -I"$top_srcdir" -o "${@:2}"
}

# need_libunwind: ends the script unless programs can be built against libunwind.
need_libunwind() {
	$CC -E - <<<'#include <libunwind.h>' >/dev/null 2>&1 && return
	missing "${0##*/}" libunwind-dev
	finish
}

# preloaded COMMAND...: the counts go to the file `counts`.
preloaded() {
	rm -f counts
	FASTUNWIND_COMPAT_STATS=$PWD/counts LD_PRELOAD=$compat "$@"
}

# counted CALL KEY: the sum over all processes.
counted() {
	sed -n "s/.* call=$1 .*$2=\([0-9]*\).*/\1/p" counts | awk '{ sum += $1 } END { print sum + 0 }'
}

# served CALL LEAST: there were at least that many complete captures.
served() {
	(($(counted "$1" complete) >= $2)) || ! cat counts
}

# as_before COMMAND...: it succeeds, and prints the same with the preload as without. The output is left in `after`.
as_before() {
	"$@" >before 2>&1 || ! cat before || return
	preloaded "$@" >after 2>&1 || ! cat after || return
	[ -s before ] && diff before after
}
