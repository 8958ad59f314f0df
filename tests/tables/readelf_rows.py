"""readelf_rows.py FRAMES PROGRAMS DUMP: holds the dump of an AArch64 table against `readelf -wF` and `readelf -wf`."""
import bisect
import re
import sys

frames, programs, dump = (open(path).read() for path in sys.argv[1:])
table = [(int(start, 16), rule) for start, rule in re.findall(r"^(\w+)-\w+  (.*)$", dump, re.M)]


def fdes(text):
    for entry in text.split("\n\n"):
        found = re.search(r"FDE .* pc=(\w+)\.\.(\w+)", entry)
        if found:
            yield int(found[1], 16), int(found[2], 16), entry.strip().split("\n")[1:]


def follow(address, lines):
    """What readelf's rows lack: whether the address is signed, and the offset with which GCC ends an expression."""
    signed, offset, remembered = False, None, []
    for line in lines:
        if "advance_loc" in line and int(line.split()[-1], 16) > address:
            break
        if "negate_ra_state" in line or "window_save" in line:
            signed = not signed
        elif "def_cfa" in line:
            offset = line.split()[-1] if "def_cfa_offset" in line else None
        elif "remember_state" in line:
            remembered.append((signed, offset))
        elif "restore_state" in line:
            signed, offset = remembered.pop()
    return signed, offset


def rule_of(row):
    if row["CFA"] == "exp":
        return "see .eh_frame"
    ra, fp = row.get("ra", "u"), row.get("x29", "u")
    saved_fp = "" if fp == "u" else f" x29=[cfa{fp[1:]}]"
    return f"cfa={row['CFA']} ra=" + ("x30" if ra == "u" else f"[cfa{ra[1:]}]") + saved_fp


checked = signed_count = 0
for (start, end, lines), (_, _, instructions) in zip(fdes(frames), fdes(programs)):
    rows = [dict(zip(lines[0].split(), line.split())) for line in lines[1:]] or [{"LOC": f"{start:x}", "CFA": "sp+0"}]
    for address in range(start, end, 4):
        row = [row for row in rows if int(row["LOC"], 16) <= address][-1]
        signed, offset = follow(address, instructions)
        expected = rule_of({**row, "CFA": f"sp+{offset}"} if row["CFA"] == "exp" and offset else row)
        if expected.startswith("cfa") and signed:
            expected += " signed"
            signed_count += 1
        found = table[bisect.bisect(table, (address, "~")) - 1][1]
        if found != expected:
            sys.exit(f"{address:#x}: the table has {found}; readelf has {expected}")
        checked += 1
print(checked, "instructions,", signed_count, "signed")
sys.exit(checked < 200 or signed_count < 100)
