#!/usr/bin/env bash
# Every exported call and every command has a page that is installed and agrees with it; bash completes the commands.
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

# Each literal block of the manual that includes a header is a program, and becomes a file named after its page.
mkdir programs
awk '/^\.Ed/ { if (text ~ /#include/) { printf "%s", text >name; close(name) } literal = 0 }
	literal { sub(/^\\&/, ""); gsub(/\\e/, "\\"); text = text $0 "\n" }
	/^\.Bd -literal/ { literal = 1; text = ""; name = FILENAME; sub(/.*\//, "programs/", name); name = name ":" FNR }' \
	"$top_srcdir"/man/*.[1-7]

# has_twin FILE CANDIDATE...
has_twin() {
	local candidate
	for candidate in "${@:2}"; do
		cmp -s "$1" "$candidate" && return
	done
	echo "nothing equals $1" && return 1
}

programs_are_files() {
	local page program status=0
	for page in "$top_srcdir"/man/fuw_*.3; do
		compgen -G "programs/${page##*/}:*" >/dev/null || { echo "$page has no program" && status=1; }
	done
	for program in programs/*; do
		has_twin "$program" "$top_srcdir"/man/examples/*.{c,cc} || status=1
	done
	for program in "$top_srcdir"/man/examples/*.{c,cc}; do
		has_twin "$program" programs/* || status=1
	done
	return "$status"
}
check 'the programs in the pages are those of man/examples, to the letter' programs_are_files
[ -x "$fastunwind" ] || finish

references_lead_somewhere() {
	local name section status=0
	while read -r name section; do
		has_page "$section" "$name" || status=1
	done < <({
		sed -n 's/^\.Xr //p' "$top_srcdir"/man/*.[1-7]
		cat "$top_srcdir"/lib/include/*.h "$top_srcdir"/*.md | grep -oE '[a-z_-]+\([1-7]\)' | tr '()' '  '
	} | grep -oE '^(fuw_|fastunwind)[a-z_-]* [1-7]' | sort -u)
	return "$status"
}
check 'each reference to a page of ours leads to it' references_lead_somewhere

# Bash completion takes its options from --help.
options_agree() {
	diff <("$fastunwind" "$1" --help | sed '/^Example/q' | grep -oE -- '--[a-z][a-z-]*' | grep -vx -- --help | sort -u) \
		<(grep '^\.It .*Fl -' "$top_srcdir/man/fastunwind-$1.1" | grep -oE -- ' -[a-z][a-z-]*' | tr ' ' - | sort -u)
}

commands=$("$fastunwind" --help | awk '/^Example/ { exit } /^  / { print $1 }')
for command in $commands; do
	check "$command has a page with an example" has_page 1 "fastunwind-$command" '^\.Sh EXAMPLE'
	check "fastunwind(1) lists $command" has_page 1 fastunwind "^\.It Cm $command$"
	check "$command --help has an example" eval "'$fastunwind' $command --help | grep -i example"
	check "$command --help and its page have the same options" options_agree "$command"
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
