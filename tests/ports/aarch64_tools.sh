#!/bin/bash
# The tools' sources compile for AArch64. Their libraries' headers are the same there; the libraries are not at hand.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/ports/port.sh
. "${top_srcdir:?}/tests/ports/port.sh"
need aarch64-linux-gnu-gcc

# compile OPTION FOLDER GREP-OPTION: the sources there that have, or lack, code for one machine.
compile() {
	local flags
	# shellcheck disable=SC2016 # make expands these
	mapfile -t flags < <(MAKEFLAGS='' make -s --no-print-directory -C "$top_builddir" top_srcdir="$top_srcdir" \
		-o Makefile --eval 'flags: ; @printf "%s\n" $(AM_CPPFLAGS) $(AM_CFLAGS)' flags)
	grep -rZE "$3" --include='*.[cS]' '__asm__|__aarch64__|__x86_64__' "$top_srcdir/$2" |
		xargs -0 -r aarch64-linux-gnu-gcc "$1" -Werror -I"$top_builddir" "${flags[@]}"
}

compiles() {
	compile -c "$1" -l && compile -fsyntax-only "$1" -L
}

check "tools/ compiles" compiles tools
check "lib/symbols compiles" compiles lib/symbols
finish
