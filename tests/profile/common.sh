# shellcheck shell=bash
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need jq
if sanitized; then
	skip "${0##*/}" "a sanitizer's runtime must be loaded first, and takes the signals over"
	finish
fi

# program NAME [OUTPUT [OPTION...]]: builds one that knows nothing of us.
program() {
	$CC -O2 -g -fomit-frame-pointer -D_GNU_SOURCE -pthread "$top_srcdir/tests/profile/programs/$1.c" -o "${2:-$1}" "${@:3}" -ldl
}

# Root's privileges must not be needed.
unprivileged=(setpriv --bounding-set=-all --inh-caps=-all)
[ "$(id -u)" = 0 ] && "${unprivileged[@]}" "$fastunwind" --version >/dev/null 2>&1 || unprivileged=()

# record ARGUMENT...: leaves out.rec, and what was printed in `summary`.
record() {
	"${unprivileged[@]}" "$fastunwind" profile -o out.rec "$@" 2>summary
	local status=$?
	cat summary >&2
	return "$status"
}

# samples_within LEAST MOST PATTERN: of the folded stacks that match.
samples_within() {
	"$fastunwind" report --format folded out.rec | tee /dev/stderr | grep -E -- "$3" |
		awk -v least="$1" -v most="$2" '{ sum += $NF } END { print sum + 0, "match"; exit sum < least || sum > most }'
}

says() {
	grep -F -- "$1" summary
}

in_json() {
	"$fastunwind" report --format json "${2:-out.rec}" | jq -e "$1"
}
