"""usage: stacks.py heap|cpu FILE. Prints the stacks of a gperftools or jemalloc profile as modules and offsets."""
import collections
import re
import struct
import sys

kind, path = sys.argv[1:]
with open(path, "rb") as file:
    data = file.read()
maps = [
    (int(start, 16), int(end, 16), int(offset, 16), name.decode())
    for start, end, offset, name in re.findall(rb"([0-9a-f]+)-([0-9a-f]+) r-xp (\w+) .*/(\S+)\n", data)
]


def place(pc):
    return next((f"{name}+{pc - start + offset:x}" for start, end, offset, name in maps if start <= pc < end), "?")


if kind == "heap":
    stacks = [[int(pc, 16) for pc in line.split()] for line in re.findall(rb"@((?: 0x[0-9a-f]+)+)", data)]
else:
    # After a header of five words: a count, a depth and that many addresses, until a count of 0.
    words = struct.unpack_from(f"{len(data) // 8}Q", data)
    samples = collections.Counter()
    at = 5
    while words[at]:
        # Where in its loop the program was interrupted is left to chance.
        frames = words[at + 2 : at + 2 + words[at + 1]]
        samples[tuple(pc for pc in frames if pc != frames[0])] += words[at]
        at += 2 + words[at + 1]
    stacks = [stack for stack, _ in samples.most_common(2)]

lines = (" ".join(map(place, stack)) for stack in stacks)
print(*sorted(line for line in lines if "subject+" in line), sep="\n")
