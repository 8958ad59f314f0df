#!/usr/bin/env bash
# Every exported call and every command has a page that is installed; bash completes the commands.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need man

MAKEFLAGS='' make -s -C "$top_builddir" -o Makefile install-man install-man-aliases mandir="$scratch/man"

# has_page SECTION NAME PATTERN...: man finds the page, and that holds each pattern.
has_page() {
	local page pattern
	page=$(MANPATH=$scratch/man man -w "$1" "$2") || return
	for pattern in "${@:3}"; do
		grep -qiE -- "$pattern" "$page" || { echo "$page lacks $pattern" && return 1; }
	done
}

# Those that start with fuw_private_ are for our own libraries alone.
public_calls() {
	nm -D --defined-only "$1" | grep -oE ' T fuw_\w+' | cut -c4- | grep -v '^fuw_private_'
}

all_have_pages() {
	local call status=0
	for call in $(public_calls "$1"); do
		has_page 3 "$call" "^\.F[no] $call\b" 'signal.safe' '^\.Sh EXAMPLE' || status=1
	done
	return "$status"
}

check 'the exported calls can be listed' grep -x fuw_backtrace <(public_calls "$built_libs/libfastunwind.so")
for library in "$built_libs"/libfastunwind*.so; do
	[ -n "$(public_calls "$library")" ] || continue
	check "each call of ${library##*/} has a page, with its signal safety and an example" all_have_pages "$library"
done
[ -x "$fastunwind" ] || finish

commands=$("$fastunwind" --help | awk '/^Example/ { exit } /^  / { print $1 }')
for command in $commands; do
	check "$command has a page with an example" has_page 1 "fastunwind-$command" '^\.Sh EXAMPLE'
	check "fastunwind(1) lists $command" has_page 1 fastunwind "^\.It Cm $command$"
	check "$command --help has an example" eval "'$fastunwind' $command --help | grep -i example"
done

# completes EXPECTED WORD...
completes() {
	# shellcheck source=package/completions/fastunwind
	. "$top_srcdir/package/completions/fastunwind"
	COMP_WORDS=(fastunwind "${@:2}") COMP_CWORD=$(($# - 1))
	_fastunwind "$fastunwind"
	echo "offered: ${COMPREPLY[*]}"
	[ "${COMPREPLY[*]}" = "$1" ]
}
check 'bash completes a command' completes link li
check 'bash completes an option' completes --deps compile --dep
check 'bash completes a format' completes folded report --format fo
check 'bash leaves files to the shell' completes '' verify ./
finish
