#!/bin/bash
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need clang gcc objcopy

fuzz_derive() {
	local here=$top_srcdir/tests/derive small=(-nostdlib "-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16")
	mkdir corpus
	if [[ $(gcc -dumpmachine) == x86_64* ]]; then
		gcc "${small[@]}" -shared -o corpus/shapes "$here"/{shapes,refused}.S &&
			gcc "${small[@]}" -shared -fPIC -O2 -s -o corpus/compiled "$here/compiled.c" &&
			gcc "${small[@]}" -static -o corpus/special "$here/special.S" &&
			objcopy -O binary -j .text corpus/shapes corpus/code || return
	fi
	fuzz derive corpus "$top_srcdir"/tools/{tables/{derive/*,rows/rule_text},common/{index,memory,message,text}}.c \
		"$top_srcdir"/lib/core/{cfi/*,image/image,base/hash}.c -lZydis
}

check "hostile files and code" fuzz_derive
finish
