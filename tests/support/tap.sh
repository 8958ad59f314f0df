# shellcheck shell=bash
# Sourced by every test script: TAP output, a scratch folder to run in, and the paths of what was built.
set -u
: "${top_srcdir:?run this through make check}" "${top_builddir:?run this through make check}"

export fastunwind=$top_builddir/tools/fastunwind
export built_libs=$top_builddir/lib/.libs

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit 1
export XDG_CACHE_HOME=$scratch/cache
unset FASTUNWIND_PATH DEBUGINFOD_URLS
tap_count=0

# check NAME COMMAND...: one test, which passes when the command does. Its output is shown when it fails.
check() {
	local name=$1
	shift
	tap_count=$((tap_count + 1))
	if ("$@") >"$scratch/.output" 2>&1; then
		echo "ok $tap_count - $name"
	else
		echo "not ok $tap_count - $name"
		tail -n 60 "$scratch/.output" | sed 's/^/# /'
	fi
}

# skip NAME REASON
skip() {
	tap_count=$((tap_count + 1))
	echo "ok $tap_count - $1 # SKIP $2"
}

# missing NAME WHAT: a test that cannot run for want of a package. CI installs them all, so there it fails.
missing() {
	if [ -n "${CI:-}" ]; then check "$1 (needs $2)" false; else skip "$1" "needs $2"; fi
}

# need PROGRAM...: ends the script unless they are all installed.
need() {
	local program
	for program in "$@"; do
		type -P "$program" >/dev/null || { missing "${0##*/}" "$program"; finish; }
	done
}

# With -e, jq 1.6 succeeds on empty input, as from a command that has crashed. Later ones fail, and so does this.
jq() {
	local results
	[[ " $* " =~ \ -[a-z]*e[a-z]*\  ]] || { command jq "$@"; return; }
	results=$(command jq "$@") || { echo "$results" && return 1; }
	[ -n "$results" ] && echo "$results"
}

# Whether the build under test has a sanitizer, whose runtime must come first and cannot be linked statically.
sanitized() {
	[[ ${CFLAGS:-} == *-fsanitize=* ]]
}

# build OUTPUT ARGUMENT...: compiles and links a program against the shared libfastunwind under test.
build() {
	local output=$1
	shift
	# shellcheck disable=SC2086 # these variables hold several words
	$CC $CFLAGS -D_GNU_SOURCE -pthread -I"$top_srcdir/lib/include" -I"$top_srcdir" "$@" -o "$output" \
		$LDFLAGS -L"$built_libs" -Wl,-rpath,"$built_libs" -lfastunwind
}

finish() {
	echo "1..$tap_count"
	exit 0
}
