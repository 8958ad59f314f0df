"""Holds `fastunwind symbolize` against llvm-symbolizer.

compare.py addresses ELF COUNT    prints seeded random addresses in the file's code
compare.py judge OURS THEIRS      prints the share of equal answers in two JSON outputs, and the first that differ
compare.py judge OURS THEIRS MORE the same, but where THEIRS has no name it is taken from MORE: llvm-symbolizer reads
                                  the symbol table of a separate debug file only when it is given that file
"""

import json
import os
import random
import re
import subprocess
import sys
from typing import Any

Place = tuple[str, str, int]


def addresses(path: str, count: int) -> None:
    headers = subprocess.run(["readelf", "-SW", path], check=True, capture_output=True, text=True).stdout
    text = re.search(r"\.text\s+\S+\s+(\S+)\s+\S+\s+(\S+)", headers)
    assert text, f"{path} has no .text"
    start, size = int(text[1], 16), int(text[2], 16)
    for offset in random.Random(1).sample(range(size), min(count, size)):
        print(hex(start + offset))


def place(function: str | None, file: str | None, line: int | None) -> Place:
    # LLVM 14 puts a relative build folder before DWARF 5's folder 0, which is that folder: ./malloc/./malloc/arena.c
    file = re.sub(r"^([^/].*/)\1", r"\1", file or "")
    return (function or "").split("@")[0], file and os.path.normpath(file), line or 0


def read(path: str) -> list[Any]:
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def judge(ours_path: str, theirs_path: str, more_path: str | None = None) -> None:
    ours, theirs = read(ours_path), read(theirs_path)
    for their, more in zip(theirs, read(more_path) if more_path else []):
        outermost = their["Symbol"][-1]
        outermost["FunctionName"] = outermost["FunctionName"] or more["Symbol"][-1]["FunctionName"]
    assert ours and len(ours) == len(theirs), f"{len(ours)} answers against {len(theirs)}"
    different = 0
    for our, their in zip(ours, theirs):
        left = [place(f["function"], f["file"], f["line"]) for f in our["functions"]]
        right = [place(f["FunctionName"], f["FileName"], f["Line"]) for f in their["Symbol"]]
        # Without a line, LLVM names the file of the nearest STT_FILE symbol.
        if not left[-1][1] and not right[-1][2]:
            right[-1] = (right[-1][0], "", 0)
        if left != right:
            different += 1
            if different <= 12:
                print(our["address"], left, right, sep="\n  ", file=sys.stderr)
    with_lines = sum(bool(our["functions"][0]["line"]) for our in ours)
    inlined = sum(len(our["functions"]) > 1 for our in ours)
    print(f"agree {100 - 100 * different / len(ours):.2f} different {different} lines {with_lines} inlined {inlined}")


if __name__ == "__main__":
    if sys.argv[1] == "addresses":
        addresses(sys.argv[2], int(sys.argv[3]))
    else:
        judge(*sys.argv[2:])
