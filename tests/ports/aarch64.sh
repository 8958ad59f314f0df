#!/bin/bash
# AArch64 under emulation: every scenario, the random trees, both signing keys and three sizes of page.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/ports/port.sh
. "${top_srcdir:?}/tests/ports/port.sh"
cross=aarch64-linux-gnu
need $cross-gcc $cross-g++ qemu-aarch64 go

# qemu's own way of signing is many times faster than the architecture's.
signing='qemu-aarch64 -cpu max,pauth-impdef=on'
memory_cases=(ordinary readable stale_stack smashed_frame_pointer fiber_loses_pages depot_and_raw_trace page_size)

# page_kib WANTED: what this qemu gives. Since version 9 it keeps to the host's pages.
page_kib() {
	if qemu-aarch64 -p 16384 -version 2>&1 | grep -q 'cannot change'; then echo 4; else echo "$1"; fi
}

# with_pages KIB EMULATOR: the words that run a program so.
with_pages() {
	if [ "$(page_kib "$1")" = "$1" ]; then echo "env PAGE_KIB=$1 $2 -p $(($1 * 1024))"; else echo "$2"; fi
}

# tree_levels and tree_compilers ask for more; see tests/trees/trees.sh.
trees() {
	env tree_levels="${tree_levels:--O2}" tree_compilers="${tree_compilers:-$CXX -mbranch-protection=pac-ret+b-key}" \
		tree_wrapper="$signing" tree_libs="$built_libs" CC="$CC" CFLAGS='' LDFLAGS="$scenario_loader" \
		bash "$top_srcdir/tests/trees/trees.sh" | tee results
	grep -q '^1\.\.' results && ! grep -q '^not ok' results
}

# shellcheck disable=SC2086 # several words
drop_in_agrees_with_libgcc() {
	CFLAGS=-mbranch-protection=standard LDFLAGS=$scenario_loader build walks -O2 -fexceptions -fno-optimize-sibling-calls \
		"$top_srcdir"/tests/compat/{walks,shapes}.c -lfastunwind-compat -ldl && $signing ./walks
}

# tests/runtimes/go.sh describes this program.
go_equals_callers() {
	(cd "$top_srcdir/tests/runtimes/go" && GOCACHE=${GOCACHE:-$top_builddir/go-cache} GO111MODULE=off GOFLAGS='' \
		GOTOOLCHAIN=local GOARCH=arm64 CC=$CC CGO_ENABLED=1 CGO_CFLAGS="-O2 -I$top_srcdir/lib/include" \
		CGO_LDFLAGS="-L$built_libs -Wl,-rpath,$built_libs -lfastunwind" go build -o "$scratch/mixed" .) &&
		"$fastunwind" compile --dir go-tables mixed && FASTUNWIND_PATH=go-tables qemu-aarch64 -L "$libc/.." ./mixed
}

build_port aarch64 --host=$cross CFLAGS='-O2 -Werror -mbranch-protection=standard'
CC=$cross-gcc CXX=$cross-g++
# With these paths in each program, neither qemu nor `fastunwind compile` needs to be told of a sysroot.
libc=$(dirname "$(realpath "$($CC -print-file-name=libc.so.6)")")
scenario_loader="-Wl,--dynamic-linker=$libc/ld-linux-aarch64.so.1,--disable-new-dtags,-rpath,$libc"

CFLAGS=-mbranch-protection=standard scenario_wrapper=$signing scenario_tables=yes try "A key"
CFLAGS=-mbranch-protection=pac-ret+leaf+b-key scenario_wrapper=$(with_pages 16 "$signing,sve256=on") \
	try "B key, $(page_kib 16) KiB pages" each_instruction unannounced_unload "${memory_cases[@]}"
scenario_wrapper=$(with_pages 64 'qemu-aarch64 -cpu cortex-a72') \
	try "no signing, $(page_kib 64) KiB pages" each_instruction static_program "${memory_cases[@]}"
[ "$(page_kib 16)" = 16 ] || skip "pages of 16 and 64 KiB" "this qemu cannot change the size of pages"
scenario_wrapper=$signing try_drop_in unw_backtrace
[ -n "${SCENARIOS:-}" ] || check "random trees" trees
[ -n "${SCENARIOS:-}" ] || check "the drop-in's cursors and callbacks agree with libgcc" drop_in_agrees_with_libgcc
[ -n "${SCENARIOS:-}" ] || check "Go: captures equal runtime.Callers, also in callbacks" go_equals_callers
finish
