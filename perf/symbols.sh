#!/bin/bash
# `fastunwind symbolize` beside llvm-symbolizer, on 10,000 random code addresses of libc and of a C++ program.
# SYMBOLS_PROGRAM names another program with debug data. llvm-symbolizer 14 cannot judge one that dwz has been over.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
need llvm-symbolizer python3 readelf
compare=(python3 "$top_srcdir/tests/symbols/compare.py")

# cpu_seconds INPUT COMMAND...
cpu_seconds() {
	local TIMEFORMAT='%U %S' input=$1
	shift
	{ time "$@" <"$input" >/dev/null; } 2>&1 | awk '{ print $1 + $2 }'
}

# time_ratio INPUT ELF: ours over theirs, both demangling.
time_ratio() {
	ratio "$(cpu_seconds "$1" "$fastunwind" symbolize -e "$2")" "$(cpu_seconds "$1" llvm-symbolizer -e "$2")"
}

# measure NAME ELF
measure() {
	local id debug_file more=()
	id=$(readelf -n "$2" | awk '/Build ID/ { print $3 }')
	debug_file=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	"${compare[@]}" addresses "$2" 10000 >many
	head -n 1 many >one
	"$fastunwind" symbolize --json --no-demangle -e "$2" <many >ours
	llvm-symbolizer --output-style=JSON --no-demangle -e "$2" <many >theirs
	if [ -e "$debug_file" ]; then
		note "$1: agree if names that only we find count against us, %" \
			"$("${compare[@]}" judge ours theirs 2>/dev/null | field agree)"
		llvm-symbolizer --output-style=JSON --no-demangle -e "$debug_file" <many >by_debug_file
		more=(by_debug_file)
	fi
	"${compare[@]}" judge ours theirs "${more[@]}" >verdict 2>/dev/null
	hold "$1: addresses with a line" "$(field lines verdict)" '>=' 5000
	hold "$1: agree with llvm-symbolizer, %" "$(field agree verdict)" '>=' 99.9
	hold "$1: CPU time over llvm-symbolizer's" "$(median_of 3 time_ratio many "$2")" '<=' 2
	note "$1: the same for one address" "$(median_of 3 time_ratio one "$2")"
}

measure libc "$($CC -print-file-name=libc.so.6)"
# GCC's address sanitizer is optimised C++ that every Debian with gcc has with its debug data.
program=${SYMBOLS_PROGRAM:-$(gcc -print-file-name=libasan.so)}
measure "${program##*/}" "$program"
finish
