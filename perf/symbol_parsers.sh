#!/bin/bash
# Why lib/symbols reads some DWARF itself: each such parser beside the call of libdwarf or libelf that could replace it.
# A parser that falls below its floor has lost its reason, and should go.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
need clang llvm-dwp llvm-dwarfdump python3 readelf
if ! grep -q 'define FUW_OLD_LIBDWARF' "$top_builddir/config.h"; then
	note "not measured: this needs the libdwarf of 2021" ''
	finish
fi
read -ra dwarf < <(sed -n 's/^DWARF_\(CFLAGS\|LIBS\) = //p' "$top_builddir/Makefile" | xargs)
build parsers -include "$top_builddir/config.h" -I"$top_srcdir/lib" "$top_srcdir/perf/symbol_parsers.c" \
	"$top_builddir/lib/symbols/.libs/libsymbols.a" "${dwarf[@]}" -lelf -lzstd -lz

id=$(readelf -n "$($CC -print-file-name=libc.so.6)" | awk '/Build ID/ { print $3 }')
packed=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
objcopy --decompress-debug-sections "$packed" libc.debug || exit 2

# A package of 2,000 copies of one unit, each with an id of its own.
clang -O2 -gdwarf-5 -gsplit-dwarf -c "$top_srcdir/tests/symbols/sample.c" -o unit.o
python3 - "$(llvm-dwarfdump unit.dwo | sed -n 's/.*DWO_id = \(0x[0-9a-f]*\).*/\1/p')" <<'END'
import struct, sys
unit, old = open("unit.dwo", "rb").read(), struct.pack("<Q", int(sys.argv[1], 16))
for i in range(1, 2001):
    open(f"{i}.dwo", "wb").write(unit.replace(old, struct.pack("<Q", i * 7919)))
END
llvm-dwp {1..2000}.dwo -o package.dwp

# measure NAME ARGUMENT...
measure() {
	for _ in 1 2 3 4 5; do ./parsers "${@:2}"; done >runs
	hold "$1: the library's time over ours" "$(ratio "$(field theirs runs)" "$(field ours runs)")" '>=' 1.5
	note "$1: the library's time, ms" "$(ratio "$(field theirs runs)" 0.001)"
}
measure "line tables" lines libc.debug
note "line tables: rows that differ, %" "$(ratio "$(field different runs)00" "$(field compared runs)")"
measure "range lists" ranges libc.debug
measure ".debug_aranges" units libc.debug
measure "reaching the last unit" last-unit libc.debug
measure "reaching the middle unit of a package" package package.dwp $((1000 * 7919))
measure "unpacking .debug_info" unpacking "$packed"
finish
