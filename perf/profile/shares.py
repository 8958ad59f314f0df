"""shares.py SYMBOLS JSON: the widest gap, in points, between the shares of perf's ten hottest functions and ours.

SYMBOLS has the function of each of perf's samples, one a line. JSON is our report.
"""
import collections
import json
import re
import sys


def plain(name: str) -> str:
    """A function has aliases, and each tool may choose another, or add its parameters."""
    return re.sub(r"^(_*GI_)?_*(libc_)?|[(<@.].*", "", name.strip())


def main() -> None:
    with open(sys.argv[1], errors="replace") as lines:
        theirs = collections.Counter(plain(line) for line in lines if line.strip())
    with open(sys.argv[2]) as file:
        report = json.load(file)
    ours: "collections.Counter[str]" = collections.Counter()
    for stack in report["stacks"]:
        symbols = report["frames"][stack["frames"][0]]["symbols"] if stack["frames"] else []
        ours[plain(symbols[-1]["function"]) if symbols else "[unknown]"] += stack["values"]["samples"]
    hottest = [name for name, _ in theirs.most_common(11) if name != "[unknown]"][:10]
    gaps = []
    for name in hottest:
        shares = [100 * counts[name] / sum(counts.values()) for counts in (theirs, ours)]
        print(f"{shares[0]:6.2f} {shares[1]:6.2f}  {name}", file=sys.stderr)
        gaps.append(abs(shares[0] - shares[1]))
    print(f"{max(gaps):.2f}")


main()
