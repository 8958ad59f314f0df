"""JSON round trips, compiles, regular expressions and sorts: C stacks of varied depth."""

import ast
import json
import re
import zlib


def tree(depth: int, number: int) -> dict[str, object]:
    kids = [tree(depth - 1, number * 3 + i) for i in range(3)] if depth else []
    return {"id": number, "name": "n%d" % number, "kids": kids}


def main() -> None:
    template = "def f%d(a, b):\n    return [x * %d + (a if x %% 2 else b) for x in range(a)]"
    source = "\n".join(template % (i, i) for i in range(150))
    checksum = 0
    for number in range(45):
        text = json.dumps(tree(6, number), sort_keys=True)
        parsed = json.loads(text)
        words = sorted(re.findall(r"n\d+", text), key=lambda word: word[::-1])
        compile(ast.parse(source), "m", "exec")
        checksum = zlib.crc32((",".join(words) + str(len(parsed["kids"]))).encode(), checksum)
    print(checksum)


main()
