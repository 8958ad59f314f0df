# shellcheck shell=bash
# Sourced by each port's script: builds the libraries for another platform, for the scenarios to run against.
#
#   PORT_BUILDS   a folder that keeps the builds from one run to the next
#   PORT_OPTIONS  more arguments for configure, such as --enable-static-tls
#   SCENARIOS     runs only the cases named
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/scenarios/runner.sh
. "$top_srcdir/tests/scenarios/runner.sh"
# shellcheck source=tests/support/other_build.sh
. "$top_srcdir/tests/support/other_build.sh"
scenario_folders+=("$top_srcdir/tests/ports/cases")

if sanitized; then
	skip "${0##*/}" "a port has its own build, which a sanitizer would not change"
	finish
fi
if [[ $($CC -dumpmachine) != x86_64-* ]]; then
	skip "${0##*/}" "the other platforms are tested from x86-64"
	finish
fi

# build_port NAME CONFIGURE-ARGUMENT...: points built_libs at that build, or ends the script.
# shellcheck disable=SC2086 # several words
build_port() {
	local folder=${PORT_BUILDS:-$scratch}/$1
	[ -n "${PORT_BUILDS:-}" ] || set -- "$@" --disable-dependency-tracking
	check "$1: configure and make, with no warning" other_build "$folder" CFLAGS='-O2 -Werror' "${@:2}" ${PORT_OPTIONS:-}
	built_libs=$folder/lib/.libs
	[ -e "$built_libs/libfastunwind.so" ] || finish
	# For xxhash.h, as configure found it.
	CXX='' CFLAGS=$(sed -n 's/^CPPFLAGS = //p' "$folder/Makefile") LDFLAGS=''
}

# try LABEL [CASE...]: run_scenarios, unless SCENARIOS leaves none of the cases.
# shellcheck disable=SC2086 # a list of names
try() {
	local scenario_label="$1: " name chosen=()
	shift
	for name in ${SCENARIOS:-}; do
		[[ $# -gt 0 && " $* " != *" $name "* ]] || chosen+=("$name")
	done
	if [ -z "${SCENARIOS:-}" ]; then
		run_scenarios "$@"
	elif ((${#chosen[@]})); then
		run_scenarios "${chosen[@]}"
	fi
}

# libc_cases [CASE...]: all but those named, and those that do the same on every C library.
libc_cases() {
	set -- "$@" cfa_expression errno_kept garbage_context jit_fallback jit_registered jit_while_capturing \
		longjmp_out_cost noreturn_last page_cache readable_past_end registration_errors tight_buffer
	find "${scenario_folders[@]}" -name '*.c' -printf '%f\n' | sed 's/\.c$//' | sort | grep -vxFf <(printf '%s\n' "$@")
}

# try_drop_in CALL [CASE...]: a few cases through that call of libfastunwind-compat.
try_drop_in() {
	scenario_adapter=$1 scenario_libs=-lfastunwind-compat scenario_tables='' \
		try "drop-in $1" ordinary nested_signals null_call "${@:2}"
}
