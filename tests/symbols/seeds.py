"""Writes small inputs for the fuzzer of names into a folder: a jitdump, and a file with a table of Go 1.20."""

import struct
import sys


def record(kind: int, words: list[int], tail: bytes) -> bytes:
    return struct.pack(f"<IIQ{len(words)}Q", kind, 16 + 8 * len(words) + len(tail), 5, *words) + tail


def jitdump() -> bytes:
    return (struct.pack("<III28x", 0x4A695444, 1, 40) + record(4, [8, 3, 0], b"framehdr")
            + record(2, [4096, 1, 4096, 7], b"a.js\0") + record(0, [0, 4096, 4096, 2, 1], b"f\0\x90\xc3")
            + record(1, [0, 8192, 4096, 8192, 2, 1], b""))


def go_file() -> bytes:
    """One writable segment at address 0: the headers, `moduledata`, two inline trees, and the table."""
    module_data, trees, table = 128, 528, 560
    names, units, files = b"f\0g\0h\0\0\0", bytes(4), b"a.go\0\0\0\0"
    values = b"\0" + b"\x02\x10\0" + b"\0\x08\x02\x08\0" + bytes(3)  # all 0; then -1 and 0
    index = struct.pack("<6I", 0, 24, 16, 96, 32, 0)
    functions = b"".join(struct.pack("<10I4B7I", 16 * i, 2 * i, 0, 0, 1, 1, 1, 3, 0, 1, 0, 0, 0, 4, 0, 0, 4, 0, 0, 0, 16 * i)
                         for i in range(2))
    parts = [names, units, files, values, index + functions]
    starts = [72 + sum(map(len, parts[:i])) for i in range(5)]
    words = [table, *[0, 8, 8] * 5, 0, 3, 3] + [0] * 31
    words[22], words[40] = 4096, trees
    body = (struct.pack("<50Q", *words) + struct.pack("<8I", 0, 4, 0, 1, 0, 2, 0, 1)
            + struct.pack("<I4B8Q", 0xFFFFFFF1, 0, 0, 1, 8, 2, 1, 0, *starts) + b"".join(parts))
    size = module_data + len(body)
    return (struct.pack("<4s3B9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 2, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
            + struct.pack("<II6Q8x", 1, 6, 0, 0, 0, size, size, 8) + body)


if __name__ == "__main__":
    for name, contents in ("jitdump", jitdump()), ("go", go_file()):
        with open(f"{sys.argv[1]}/{name}", "wb") as file:
            file.write(contents)
