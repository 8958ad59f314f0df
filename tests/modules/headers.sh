#!/bin/bash
# Captures in libraries whose program headers were moved, or whose code is execute-only.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need gcc python3
sources=$top_srcdir/tests/modules

# library OUTPUT ROOM BUILD-ID
library() {
	echo "void through(void (*call)(void)) { volatile char room[$2]; room[0] = 0; call(); room[1] = 0; }" |
		gcc -O2 -shared -fPIC -Wl,-z,separate-code,--build-id="$3" -xc - -o "$1"
}

edit() { python3 "$sources/edit.py" "$@"; }

# gives PATTERN ARGUMENT...
gives() {
	"./${opener:-opener}" "${@:2}" | xargs | tee /dev/stderr | grep -qx -- "$1"
}

with_tables() {
	"$fastunwind" compile --dir tables "${@:3}" && REFRESH=1 FASTUNWIND_PATH=tables gives "$@"
}

# The library then knows only what a refresh has listed, as with a glibc before 2.35.
without_the_loader() {
	build old-opener "$sources/opener.c" "$built_libs/libcore.a" -Wl,--wrap=_dl_find_object -ldl &&
		! nm -D old-opener | grep -w _dl_find_object && opener=old-opener REFRESH=1 gives "$@"
}

one=1111111111111111 two=2222222222222222
build opener "$sources/opener.c" -ldl
library one.so 100 0x$one && edit move-headers one.so moved-one.so && edit execute-only one.so hidden.so
library two.so 900 0x$two && edit move-headers two.so moved-two.so

check "moved headers lead to the build id, also in a library that takes another's place" \
	gives "$one:[^:]*: whole $two:[^:]*: whole $one:[^:]*: whole $one:[^:]*: whole" \
	walk ./moved-one.so ./moved-two.so ./one.so ./moved-one.so
check "the same without _dl_find_object" without_the_loader "$one:[^:]*: whole $two:[^:]*: whole" \
	walk ./moved-one.so ./moved-two.so
check "code that may be read is read" gives "$one:.*: cut" spoil ./one.so
check "execute-only code is not" gives "$one:.*: whole" spoil ./hidden.so
if [ -x "$fastunwind" ]; then
	check "moved headers, with a table" with_tables "$one: uses a table file: whole" walk ./moved-one.so
	check "execute-only code, with a table" with_tables "$one: uses a table file: whole" spoil ./hidden.so
fi
finish
