#!/bin/bash
# libfastunwind-symbols, linked as users link it.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"

check "builds" build in_process -O1 -g "$here/in_process.c" -lfastunwind-symbols -ldl
check "a return address gives its chain of inlined calls" ./in_process chain
if grep -q '\[vdso]' /proc/self/maps; then
	check "the vDSO, loaded and as bytes" ./in_process vdso
else
	skip "the vDSO" "this kernel maps none"
fi
check "named generated code" ./in_process generated

listed() {
	local map status=0
	map=$(./in_process listed) || status=1
	rm -f "$map"
	return "$status"
}
check "generated code in the process's own perf map, unless that is stale or another user's" listed
check "threads that share a symbolizer get the answers of one that does not" ./in_process threads
check "wrong arguments, larger structs and errno" ./in_process arguments

deleted() {
	cp in_process in_process-copy && ./in_process-copy deleted
}
check "a program whose file was deleted" deleted

with_plugins() {
	$CC -shared -fPIC -g -Wl,--build-id="$2" -x c - -o plugin.so <<<'int first(void) { return 1; }' &&
		$CC -shared -fPIC -g -Wl,--build-id="$2" -x c - -o second.so <<<'int second(void) { return 2; }' &&
		./in_process "$1"
}
for style in sha1 none; do
	check "libraries that are loaded later, one in another's place (build id $style)" with_plugins reloaded $style
	check "a library whose file was replaced keeps its own names (build id $style)" with_plugins replaced $style
done

prints() {
	./in_process print >stack && head -n 1 stack | grep "^  #0  descend at .*in_process.c:$(line_of PRINT in_process.c) (in_process+0x" &&
		[ "$(grep -c ' descend at ' stack)" = 300 ] && grep ' main at ' stack && tail -n 1 stack | grep ' _start '
}
check "fuw_print_stack() prints all of a deep stack" prints

example() {
	build "$1" -g "$top_srcdir/man/examples/$1.c" -lfastunwind-symbols && "./$1" 2>&1 | grep "main at .*$1.c:[0-9]"
}
check "the example of fuw_symbolize(3)" example symbolize
check "the example of fuw_print_stack(3)" example print_stack

exports() {
	nm -D --defined-only "$built_libs/libfastunwind-symbols.so" | sed -n 's/.* \(.*\)@@FASTUNWIND_SYMBOLS_1\.[0-9]*$/\1/p; t; / A /!p' | sort |
		diff - <(sed -n 's/^FUW_API [a-z]* \([a-z_]*\)(.*/\1/p' \
			"$top_srcdir/lib/include/fastunwind-symbols.h" | sort)
}
check "it exports what its header declares, with a version" exports
finish
