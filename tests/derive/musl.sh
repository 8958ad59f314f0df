#!/bin/bash
# With tables, stacks cross Debian's musl, which has almost no CFI.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need musl-gcc
if [[ $(musl-gcc -dumpmachine) != x86_64* ]]; then
	skip "musl" "only x86-64 code is analysed"
	finish
fi

# musl-gcc sees none of the system's headers, so xxHash's is linked in.
compile_runtime() {
	local source
	mkdir include && ln -s "$(echo '#include <xxhash.h>' | $CC -M -xc - | grep -o '[^ ]*/xxhash.h')" include || return
	shopt -s nullglob
	for source in "$top_srcdir"/lib/{core/*,self/{space,capture},setup}/*.[cS] "$top_srcdir/tests/derive/in_musl.c"; do
		musl-gcc -c -D_GNU_SOURCE -Iinclude -include "$top_builddir/config.h" -I"$top_srcdir/lib/include" \
			-I"$top_srcdir/lib" -DFUW_TABLE_DIR='"none"' "$source" -o "$(tr / _ <<<"${source#"$top_srcdir"}").o" || return
	done
}

reaches_main() {
	musl-gcc "$@" ./*.o -o program && ! ./program && "$fastunwind" compile --deps --dir tables program &&
		FASTUNWIND_PATH=tables ./program
}

check "the runtime compiles" compile_runtime
check "dynamic: qsort's callback, a handler and a thread" reaches_main
check "static: the same" reaches_main -static
check "static and stripped: the same" reaches_main -static -s
finish
