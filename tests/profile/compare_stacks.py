"""compare_stacks.py SCRIPT JSON: the report has all of perf's samples, and each stack that perf has whole."""
import collections
import json
import re
import sys

report = json.load(open(sys.argv[2]))
ours = collections.Counter()
for stack in report["stacks"]:
    frames = [report["frames"][at] for at in stack["frames"]]
    ours[tuple(int(frame["address"], 16) for frame in frames)] += stack["values"]["samples"]
uses_chains = any("frame pointers" in note for note in report["notes"])
first_frames = {stack[-1] for stack in ours if len(stack) > 1}

theirs = collections.Counter()
for sample in open(sys.argv[1]).read().strip().split("\n\n"):
    # A newer perf prints the address in the process, and that in the file after the path.
    frames = re.findall(r"^\t *([0-9a-f]+) .*\((?:/|\[vdso).*?(?:\+0x([0-9a-f]+))?\)$", sample, re.M)
    addresses = [int(in_file or address, 16) for address, in_file in frames]
    # perf prints a chain's return addresses as they are, and those that it unwinds less one.
    theirs[tuple(address - (uses_chains and at > 0) for at, address in enumerate(addresses))] += 1

whole = collections.Counter({stack: count for stack, count in theirs.items() if stack and stack[-1] in first_frames})
print(sum(ours.values()), "samples; perf has", sum(theirs.values()), "of which whole", sum(whole.values()))
print("lacking:", [[hex(address) for address in stack] for stack in whole - ours])
sys.exit(sum(ours.values()) != sum(theirs.values()) or bool(whole - ours) or sum(whole.values()) < 0.8 * sum(theirs.values()))
