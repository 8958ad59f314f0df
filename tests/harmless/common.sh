# shellcheck shell=bash
# Sourced by the tests which show that a program does not notice run, heap and profile.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
if sanitized; then
	skip "${0##*/}" "a sanitizer's runtime cannot follow a preloaded library that uses it"
	finish
fi
ulimit -S -c 0
# Seconds until a command counts as hung.
patience=${HARMLESS_PATIENCE:-120}

# Each preloads a helper.
tools=(run heap profile)

# words_of TOOL: sets the array `words` to what goes before a command. The tool may also be profile-SAMPLER.
words_of() {
	words=("$fastunwind" "${1%-*}" -o "$PWD/out.rec")
	[ "$1" != profile ] || words+=(--sampler preload)
	[[ $1 != *-* ]] || words+=(--sampler "${1#*-}")
	words+=(--)
}

# under TOOL COMMAND...: our own messages go to the file err.
under() {
	local words status
	words_of "$1"
	rm -f out.rec
	timeout -s KILL "$patience" "${words[@]}" "${@:2}" 2>err
	status=$?
	[ $status = 0 ] || cat err >&2
	return $status
}

# for_each NAME FUNCTION ARGUMENT...: a test for each tool, which is the function's first argument.
for_each() {
	local tool
	for tool in "${tools[@]}"; do
		check "$tool: $1" "$2" "$tool" "${@:3}"
	done
}

# alike TOOL COMMAND...: it succeeds, with the same output as alone.
alike() {
	"${@:2}" >alone && under "$@" >with_us && diff alone with_us
}

build_subject() {
	$CC -O2 -D_GNU_SOURCE -pthread "$top_srcdir/tests/harmless/subject.c" -o subject -ldl
}
