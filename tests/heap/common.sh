# shellcheck shell=bash disable=SC2154 # tap.sh sets the paths
# Sourced after tap.sh by the tests of `fastunwind heap`.
if sanitized; then
	skip "${0##*/}" "a sanitizer's malloc must come before any preloaded one"
	finish
fi
need jq

# subject OUTPUT FILE [ARGUMENT...]: compiles a program of this folder.
subject() {
	local output=$1 file=$2 compiler=$CC
	shift 2
	[[ $file == *.cc ]] && compiler="$CXX -std=c++17 -fsized-deallocation"
	$compiler -O2 -g -fno-builtin -fno-optimize-sibling-calls -D_GNU_SOURCE -pthread -I"$top_srcdir" \
		"$top_srcdir/tests/heap/$file" -o "$output" "$@" -ldl || exit 1
}

# load RECORDING: what the functions below look at.
load() {
	"$fastunwind" report --format json "$1" >heap.json
}

# trace [OPTION...] -- COMMAND...: records it and loads the recording. The summary goes to the file `summary`.
trace() {
	rm -f heap.rec heap.json
	"$fastunwind" heap -o heap.rec "$@" 2>summary
	local status=$?
	cat summary >&2
	[ -e heap.rec ] && load heap.rec && return "$status"
}

# equal GOT WANTED
equal() {
	[ "$1" = "$2" ] || { echo "got '$1', wanted '$2'"; return 1; }
}

# exits STATUS COMMAND...
exits() {
	local status=$1
	shift
	"$@"
	equal $? "$status"
}

# has FUNCTION KIND BLOCKS BYTES: what the stacks that start in the function come to.
has() {
	equal "$(jq -r --arg function "$1" --arg kind "$2" '.frames as $frames
		| [.stacks[] | select($frames[.frames[0]].symbols[-1].function // "" | test("^" + $function + "\\b")).values]
		| "\($function) \($kind) \(map(.[$kind + "_blocks"]) | add) \(map(.[$kind + "_bytes"]) | add)"' heap.json)" "$*"
}

# total KIND: blocks and bytes.
total() {
	jq -r --arg kind "$1" '.totals | "\(.[$kind + "_blocks"]) \(.[$kind + "_bytes"])"' heap.json
}
