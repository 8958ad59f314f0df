#!/bin/bash
# The size of tables, and the cost of compiling them. With WHOLE_MACHINE=1 it also compiles and verifies every
# program and library of the system, which takes minutes.
# shellcheck source=perf/bench.sh
. "$(dirname "${BASH_SOURCE[0]}")/bench.sh"
need gcc readelf size /usr/bin/time

library() { gcc -print-file-name="$1"; }
llvm=$(find "$(dirname "$(library libc.so.6)")/" -maxdepth 1 -name 'libLLVM*.so*' -type f | sort -V | head -n 1)
modules=("$(library libc.so.6)" "$(library libstdc++.so.6)" "$(library libcrypto.so.3)" /usr/bin/python3
	"$(gcc -print-prog-name=cc1plus)" "${llvm:-libLLVM}")

unwind_bytes() {
	size -A "$1" | awk '$1 ~ /^\.eh_frame(_hdr)?$/ { sum += $2 } END { print sum }'
}

all_tables=0 all_unwind=0
for module in "${modules[@]}"; do
	"$fastunwind" compile -o table.fuw "$module" >/dev/null || exit 2
	table=$(stat -c %s table.fuw) unwind=$(unwind_bytes "$module")
	all_tables=$((all_tables + table)) all_unwind=$((all_unwind + unwind))
	hold "table of ${module##*/}, % of .eh_frame and its header" "$(ratio $((100 * table)) "$unwind")" '<=' 50
done
hold "the six tables together, %" "$(ratio $((100 * all_tables)) "$all_unwind")" '<=' 35

ours=$(median_of 3 seconds "$fastunwind" compile --force -o table.fuw "$llvm")
theirs=$(median_of 3 seconds readelf -wf "$llvm")
note "compile ${llvm##*/}, seconds" "$ours"
note "readelf -wf ${llvm##*/}, seconds" "$theirs"
hold "compile, times as fast as readelf -wf" "$(ratio "$theirs" "$ours")" '>' 1
/usr/bin/time -o peak -f %M "$fastunwind" compile --force -o table.fuw "$llvm" >/dev/null
hold "compile ${llvm##*/}, peak MB" "$(ratio $(($(<peak) * 1024)) 1000000)" '<' 200

[ -n "${WHOLE_MACHINE:-}" ] || finish

# total WORD FILE: the sum of the numbers that stand before WORD.
total() {
	grep -oE "[0-9]+ $1" "$2" | awk '{ sum += $1 } END { print sum + 0 }'
}

folders=()
for folder in /usr/{bin,sbin,lib,lib64,libexec} /usr/local/{bin,sbin,lib} /{bin,sbin,lib,lib64}; do
	[ -d "$folder" ] && [ ! -L "$folder" ] && folders+=("$folder")
done
start=$SECONDS
"$fastunwind" compile --dir all "${folders[@]}" >compiled
note "whole machine: compile, seconds" $((SECONDS - start))
tail -n 1 compiled | tee totals
note "whole machine: files compiled" "$(total compiled totals)"
note "whole machine: files skipped" "$(total skipped totals)"
hold "whole machine: files that failed" "$(grep -q '^total' totals && total failed totals)" == 0

# shellcheck disable=SC2016 # the inner shell expands these
sed -n 's/ -> all\/.*//p' compiled |
	FASTUNWIND_PATH=all xargs -d '\n' -n 1 -P "$(nproc)" sh -c '"$0" verify "$1" || echo "1 refused: $1"' "$fastunwind" >verified
grep -v ' 0 differences\(; [0-9]* derived[^;]*\)\?$' verified | head -n 100
note "whole machine: rows verified" "$(total 'rows in' verified)"
note "whole machine: functions unchecked" "$(total 'functions unchecked' verified)"
note "whole machine: rows unchecked" "$(total 'rows unchecked' verified)"
hold "whole machine: differences from libdwarf" "$(total difference verified)" == 0
hold "whole machine: files that did not verify" "$(total refused verified)" == 0
finish
