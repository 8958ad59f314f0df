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

# noted PATTERN: a note of the recording matches.
noted() {
	jq -r '.notes[]' heap.json | grep -E -- "$1"
}

no_notes() {
	equal "$(jq -c .notes heap.json)" "[]"
}

# with LIBRARY COMMAND...
with() {
	LD_PRELOAD=$1 "${@:2}"
}

# check_with LIBRARY NAME COMMAND...
check_with() {
	if [ -n "$(LD_PRELOAD=$1 env true 2>&1)" ]; then
		missing "$2 over $1" "$1"
	else
		check "$2 over $1" with "$1" "${@:3}"
	fi
}

# start_server ARGUMENT...: traces a program that prints its process id, with descriptors 7 and 8 for its input and
# output. Sets tool and server. With job control, the job has its own process group and does not ignore SIGINT.
# shellcheck disable=SC2034 # the callers use them
start_server() {
	rm -f input output heap.rec*
	mkfifo input output
	set -m
	env --default-signal=INT "$fastunwind" heap -o heap.rec "$@" <input >output &
	tool=$!
	set +m
	trap 'kill -KILL -- "-$tool" 2>/dev/null' EXIT
	exec 7>input 8<output
	read -r server <&8
}
