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

export any=99999999
program without_events
program perf_access

unprivileged=(setpriv --bounding-set=-all --inh-caps=-all)
[ "$(id -u)" = 0 ] && "${unprivileged[@]}" "$fastunwind" --version >/dev/null 2>&1 || unprivileged=()

# be WHO: who runs what follows. `ourselves` keep any privilege, a `user` has none, and a `stranger` is refused perf
# events too, as ordinary users are on Debian. Sets `access` to what the kernel then allows: kernel, user or none.
be() {
	who=$1 as=("${unprivileged[@]}")
	[ "$who" != ourselves ] || as=()
	[ "$who" != stranger ] || as+=("$PWD/without_events")
	[ -e "access-$who" ] || "${as[@]}" ./perf_access >"access-$who"
	access=$(<"access-$who")
}
be user

# The counts assume that a thread is on its CPU at most ticks. Root can keep the other tests from taking those away.
renice -n -15 $$ >/dev/null 2>&1

# check_with ACCESS NAME COMMAND...: a test that needs perf events with that access, which may be a pattern.
check_with() {
	if [[ $access =~ $1 ]]; then check "${@:2}"; else skip "$2" "the kernel's access to perf events is \`$access\`"; fi
}

# record ARGUMENT...: leaves out.rec, and what was printed in `summary`.
record() {
	"${as[@]}" "$fastunwind" profile -o out.rec "$@" 2>summary
	local status=$?
	cat summary >&2
	return "$status"
}

# samples_within LEAST MOST PATTERN: of the folded stacks that match.
samples_within() {
	"$fastunwind" report --format folded out.rec | tee >(cut -c 1-400 >&2) | grep -E -- "$3" |
		awk -v least="$1" -v most="$2" '{ sum += $NF } END { print sum + 0, "match"; exit sum < least || sum > most }'
}

says() {
	grep -F -- "$1" summary
}

in_json() {
	"$fastunwind" report --format json "${2:-out.rec}" | jq -e "$1"
}
