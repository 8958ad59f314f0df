"""usage: edit.py move-headers|execute-only INPUT OUTPUT. Edits the program headers of a 64-bit ELF file."""
import shutil
import struct
import sys

LOAD, NOTE, EXECUTE, PAGE = 1, 4, 1, 1 << 16
KIND, FLAGS, OFFSET, ADDRESS, PHYSICAL, FILE_SIZE, MEMORY_SIZE = range(7)
HEADER = struct.Struct("<IIQQQQQQ")

how, source, output = sys.argv[1:]
data = bytearray(open(source, "rb").read())
(table,), (count,) = struct.unpack_from("<Q", data, 32), struct.unpack_from("<H", data, 56)
segments = [list(HEADER.unpack_from(data, table + i * HEADER.size)) for i in range(count)]

if how == "execute-only":
    for segment in segments:
        if segment[KIND] == LOAD and segment[FLAGS] & EXECUTE:
            segment[FLAGS] = EXECUTE
else:
    # As patchelf does since 0.18: the headers and the notes go to a new last segment, whose address is not its offset.
    data[table:table + count * HEADER.size] = bytes(count * HEADER.size)
    data += bytes(-len(data) % PAGE)
    table = len(data)
    shift = (max(s[ADDRESS] + s[MEMORY_SIZE] for s in segments) // PAGE + 2) * PAGE
    data += bytes((count + 1) * HEADER.size)
    for note in (s for s in segments if s[KIND] == NOTE):
        data += bytes(-len(data) % 8)
        contents = data[note[OFFSET]:][:note[FILE_SIZE]]
        note[OFFSET:FILE_SIZE] = len(data), len(data) + shift, len(data) + shift
        data += contents
    segments.append([LOAD, 4, table, table + shift, table + shift, len(data) - table, len(data) - table, PAGE])
    struct.pack_into("<Q", data, 32, table)
    struct.pack_into("<H", data, 56, count + 1)

data[table:table + len(segments) * HEADER.size] = b"".join(HEADER.pack(*s) for s in segments)
open(output, "wb").write(data)
shutil.copymode(source, output)
