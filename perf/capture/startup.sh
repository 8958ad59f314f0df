#!/bin/bash
# What the library adds to the start of a program that has 100 more modules, without and with their table files.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"

modules=()
build descend.o -c -fPIC "$sources/descend.c"
for ((i = 100; i < 200; i++)); do
	$CC -shared descend.o -Wl,--build-id=0x"$i$i$i$i" -o "module$i.so" || exit 2
	modules+=("$scratch/module$i.so")
done
echo 'int main(void) { return 0; }' >main.c
$CC -O2 main.c -Wl,--no-as-needed "${modules[@]}" -o plain || exit 2
$CC -O2 main.c -Wl,--no-as-needed "${modules[@]}" -l:libunwind.so.8 -o with-libunwind || exit 2
build with-fastunwind main.c -Wl,--no-as-needed "${modules[@]}"
"$fastunwind" compile --deps --dir tables with-fastunwind >/dev/null || exit 2

# start NAME PROGRAM [TABLES]
start() {
	local begin=${EPOCHREALTIME/./}
	FASTUNWIND_PATH=${3:-} "./$2" || exit 2
	echo "$1 $((${EPOCHREALTIME/./} - begin))" >>"$REPORT"
}

for ((run = 0; run < 20 * RUNS; run++)); do
	start plain plain
	start libunwind with-libunwind
	start no_tables with-fastunwind
	start tables with-fastunwind "$scratch/tables"
done
plain=$(field plain "$REPORT")
note "start and exit with 100 modules, us" "$plain"
note "added by libunwind, us" $(($(field libunwind "$REPORT") - plain))
note "added by us without tables, us" $(($(field no_tables "$REPORT") - plain))
note "added by us with a table file for each, us" $(($(field tables "$REPORT") - plain))
finish
