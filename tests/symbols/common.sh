# shellcheck shell=bash
# Sourced after tap.sh by the tests of symbols.
here=${top_srcdir:?}/tests/symbols
export LC_ALL=C
unset DEBUGINFOD_URLS

symbolize() {
	"${fastunwind:?}" symbolize "$@"
}

# sample OUTPUT COMPILER ARGUMENT...: builds the sample program, leaving its objects beside it.
sample() {
	local output=$1 unit
	shift
	for unit in sample other; do
		"$@" -O2 -g -c "$here/$unit.c" -o "$output-$unit.o" || return
	done
	"$@" -O2 -g "$output-sample.o" "$output-other.o" -o "$output"
}

# line_of MARK FILE: the number of the line that has that comment.
line_of() {
	grep -n "/\* $1 \*/" "$here/$2" | cut -d: -f1
}

# call_site ELF [DISASSEMBLER OPTION]: the address of the call that `innermost` makes in `outer`.
call_site() {
	"${2:-objdump}" "${3:---disassemble}=outer" "$1" | awk '/getppid/ { sub(":", "", $1); print "0x" $1; exit }'
}

# The chain at that call, as the source has it, and as `chain` prints it.
expected_chain() {
	echo "innermost sample.h:$(line_of INNERMOST sample.h)"
	echo "middle sample.c:$(line_of MIDDLE sample.c)"
	echo "outer sample.c:$(line_of OUTER sample.c)"
}

# chain ARGUMENT...: each function that symbolize names, with its file's last part and its line.
chain() {
	symbolize --json "$@" |
		jq -r '(.frames // [.])[].functions[]? | "\(.function) \(.file // "" | sub(".*/"; "")):\(.line)"'
}

# resolves ELF ADDRESS OPTION...: the whole chain comes out, with no warning.
resolves() {
	chain -e "$@" 2>warnings | diff <(expected_chain) - && diff /dev/null warnings
}

# warns_once PATTERN: about the file `warnings`.
warns_once() {
	cat warnings
	[ "$(wc -l <warnings)" = 1 ] && grep -q -- "$1" warnings
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}
