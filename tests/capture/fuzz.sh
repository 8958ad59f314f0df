#!/bin/bash
# libFuzzer on the walker.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need clang python3
if sanitized; then
	skip "the walker" "it brings its own sanitizers, and runs in the plain build"
	finish
fi

# Frame records, calls and a function with CFI, so that the fuzzer starts from walks of several frames.
mkdir stacks
python3 - <<'END' || exit 1
import struct
base, size = 0x10000, 768
cie = struct.pack("<IIB3sBbBBB5s2x", 20, 0, 1, b"zR", 1, -8, 16, 1, 0, b"\x0c\x07\x08\x90\x01")
fde = struct.pack("<IIQQB3s", 24, len(cie) + 4, base + 640, 64, 0, b"\x41\x0e\x10")
for choices in range(0, 128, 3):
    memory = bytearray(size)
    memory[:72] = struct.pack("<4BH2x32H", choices, 9, 0, 0, 648, *[80] * 32)
    for at, pc in zip(range(80, 400, 16), [648, 488, 648, 451, 656] * 4):
        memory[at:at + 16] = struct.pack("<QQ", base + at + 16, base + pc)
    memory[451:459] = struct.pack("<ihBB", 16, -16, 2, 1)
    memory[512:512 + len(cie + fde)] = cie + fde
    for pc in 488, 648, 656:
        memory[pc - 5] = 0xe8
        memory[pc - 1] = 0x94
    open(f"stacks/{choices}", "wb").write(memory)
END
lib=$top_srcdir/lib/core
check "the walker" fuzz walker stacks "$lib"/{walk,cfi}/*.c "$lib/table/table.c" "$lib/base/hash.c"
finish
