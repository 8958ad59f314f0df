#!/bin/bash
# Stacks that another program copied, on this machine or on AArch64, walked later against its backtrace(3).
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need gcc readelf
cross_root=/usr/aarch64-linux-gnu

# take NAME COMPILER OPTION...: builds the program NAME, and runs it into NAME.records.
take() {
	local name=$1 compiler=$2 runner=()
	shift 2
	[ "$compiler" = gcc ] || runner=(qemu-aarch64 -L "$cross_root")
	"$compiler" -O2 -D_GNU_SOURCE -I"$top_srcdir" -Wl,--build-id "$@" "$top_srcdir/tests/snapshot/take.c" \
		-o "$name" && "${runner[@]}" "./$name" >"$name.records"
}

by_path() {
	local root=
	[ "$2" = gcc ] || root=$cross_root
	take "$@" && ./replay path "$root" <"$1.records"
}

# by_build_id SUFFIX
by_build_id() {
	local id
	id=$(readelf -n static | awk '/Build ID/ { print $3 }')
	rm -rf store && mkdir -p "$(dirname "store/.build-id/${id:0:2}/${id:2}$1")" &&
		! ./replay id store <static.records &&
		cp static "store/.build-id/${id:0:2}/${id:2}$1" && ./replay id store <static.records
}

# with_tables NAME REPLAY-ARGUMENT...
with_tables() {
	local name=$1
	shift
	"$fastunwind" compile --dir tables "$name" && FASTUNWIND_PATH=tables ./replay "$@" <"$name.records" >walked &&
		grep 'uses a table file' walked
}

with_embedded_table() {
	"$fastunwind" link -- gcc -O2 -D_GNU_SOURCE -I"$top_srcdir" "$top_srcdir/tests/snapshot/take.c" -o linked &&
		./linked | ./replay path '' >walked && grep 'embedded table' walked
}

refuses_another_build() {
	cp static dynamic && ! ./replay path '' <dynamic.records >walked && grep -i stale walked
}

example_walks_its_parent() {
	build example "$top_srcdir/man/examples/walk_parent.c" && ./example >walked
	cat walked
	grep -qx complete walked && (($(grep -c 'example+0x' walked) >= 3))
}

build replay "$top_srcdir/tests/snapshot/replay.c"
check "a dynamic program, by path" by_path dynamic gcc
check "a static program without .eh_frame_hdr" by_path static gcc -static
check "by build id" by_build_id ''
check "by build id, in perf's cache" by_build_id /elf
if [ -x "$fastunwind" ]; then
	check "with a table file" with_tables dynamic path ''
	check "with a table alone" with_tables static id
	check "with an embedded table" with_embedded_table
fi
check "another build is refused" refuses_another_build
if [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" -gt 1 ]; then
	skip "the example" "ptrace_scope forbids reading another process"
else
	check "the example walks its parent" example_walks_its_parent
fi

need aarch64-linux-gnu-gcc qemu-aarch64
check "AArch64" by_path arm aarch64-linux-gnu-gcc
check "AArch64 with signed return addresses" by_path signed aarch64-linux-gnu-gcc -static -mbranch-protection=standard
if [ -x "$fastunwind" ]; then
	check "AArch64 with a table file" with_tables signed path "$cross_root"
fi
finish
