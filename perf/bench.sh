# shellcheck shell=bash
# Sourced by every benchmark: the paths of what was built, a scratch folder to run in, and figures beside floors.
# Run a benchmark through `make bench`, or directly from the build folder.
set -u
export LC_ALL=C
top_srcdir=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
: "${top_builddir:=$PWD}" "${CC:=cc}" "${CXX:=c++}"

export fastunwind=$top_builddir/tools/fastunwind
export built_libs=$top_builddir/lib/.libs
if [ ! -e "$built_libs/libfastunwind.so" ]; then
	echo "$0: $top_builddir holds no built libfastunwind; run \`make bench\` in the build folder" >&2
	exit 2
fi

# Every figure is also kept here, as NAME, VALUE and floor between tabs.
results=$top_builddir/perf/results/$(basename "$0" .sh).tsv
mkdir -p "${results%/*}" && : >"$results"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 2
export XDG_CACHE_HOME=$scratch/cache
unset FASTUNWIND_PATH DEBUGINFOD_URLS
short_count=0

# build OUTPUT ARGUMENT...: compiles a program against the shared libfastunwind under test, or ends the benchmark.
build() {
	local output=$1
	shift
	# shellcheck disable=SC2086 # CC may hold several words
	$CC -O2 -fomit-frame-pointer -D_GNU_SOURCE -pthread -I"$top_srcdir/lib/include" -I"$top_srcdir" "$@" \
		-o "$output" -L"$built_libs" -Wl,-rpath,"$built_libs" -Wl,-z,now -lfastunwind -ldl || exit 2
}

# hold NAME VALUE OPERATOR FLOOR: prints a figure beside its floor. What is not a number falls short.
hold() {
	local verdict=ok
	if ! [[ $2 =~ ^-?[0-9.]+$ ]] || ! awk "BEGIN { exit !($2 $3 $4) }"; then
		verdict=SHORT short_count=$((short_count + 1))
	fi
	printf '%-5s %-60s %10s  (floor: %s %s)\n' "$verdict" "$1" "${2:-none}" "$3" "$4"
	printf '%s\t%s\t%s %s\n' "$1" "$2" "$3" "$4" >>"$results"
}

# note NAME VALUE: prints a figure that has no floor. Put its unit into the name.
note() {
	printf '%-5s %-60s %10s\n' '' "$1" "${2:-none}"
	printf '%s\t%s\t\n' "$1" "$2" >>"$results"
}

# ratio A B: A / B, or nothing when either is missing.
ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { if (a != "" && b + 0 != 0) printf "%.2f\n", a / b }'
}

# median: of the numbers on standard input, one a line.
median() {
	sort -g | awk '{ value[NR] = $1 } END { if (NR) print value[int((NR + 1) / 2)] }'
}

# median_of COUNT COMMAND...: the median of the number that the command prints.
median_of() {
	local runs=$1
	shift
	while ((runs--)); do "$@"; done | median
}

# geometric_mean NUMBER...: nothing when one is missing.
geometric_mean() {
	printf '%s\n' "$@" | awk '$1 > 0 { sum += log($1); n++ } END { if (n == NR) printf "%.2f\n", exp(sum / n) }'
}

# field NAME [FILE]: the median of the words that follow the word NAME, so that a file may hold several runs.
field() {
	awk -v name="$1" '{ for (i = 1; i < NF; i++) if ($i == name) print $(i + 1) }' "${2:--}" | median
}

# seconds COMMAND...: the wall time of the command, whose output is dropped. Nothing when it fails.
seconds() {
	local start=$EPOCHREALTIME
	"$@" >/dev/null </dev/null && awk "BEGIN { printf \"%.4f\\n\", $EPOCHREALTIME - $start }"
}

# need PROGRAM...: ends the benchmark, as a failure, unless they are all installed.
need() {
	local program
	for program in "$@"; do
		command -v "$program" >/dev/null || { echo "${0##*/}: needs $program; install it" >&2; exit 2; }
	done
}

# Ends the benchmark: status 0 when every floor held.
finish() {
	exit $((short_count > 0))
}
