#!/bin/bash
# libFuzzer on the table reader, the CFI interpreter and the compiler.
# shellcheck source=tests/tables/common.sh
. "${top_srcdir:?}/tests/tables/common.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need clang gcc objcopy
if sanitized; then
	skip fuzzers "they bring their own sanitizers, and run in the plain build"
	finish
fi
mkdir tables sections files functions || exit 1
lib=$top_srcdir/lib/core compile=$top_srcdir/tools/tables/compile
# What is not named as a source comes from here, without instrumentation.
# shellcheck disable=SC2207 # a list of options
rest=("$top_builddir"/{tools/.libs/libtools.a,lib/symbols/.libs/libsymbols.a,lib/.libs/libcore.a}
	$(sed -n 's/^\(DWARF\|ELF\|ZYDIS\|ZLIB\|ZSTD\)_LIBS = //p' "$top_builddir/Makefile"))

# shellcheck disable=SC2016 # $ORIGIN is the loader's
gcc -O2 app.c -o files/app -s -Wl,-z,noseparate-code,-z,norelro,-rpath,'$ORIGIN/$LIB' &&
	gcc -O2 -g -fno-asynchronous-unwind-tables app.c -o debug && "$fastunwind" compile -o tables/app files/app >/dev/null &&
	objcopy --dump-section .eh_frame=eh --dump-section .eh_frame_hdr=header files/app copy &&
	objcopy --dump-section .debug_frame=frames debug copy || exit 1
cp "$top_srcdir/tests/fixtures/table-1.fuw" tables
printf '\0' | cat - eh >sections/eh
printf '\2' | cat - frames >sections/debug
printf '\20' | cat - header eh >sections/header
printf '\4\101\16\20\206\2\12\103\15\6\101\13\17\13\167\10\200\0\77\32\73\52\63\44\42' >sections/program
printf '\10\167\10\6\43\10' >sections/expression
printf 'include *.conf\n/lib # comment\n' >files/conf
# A switch of stacks: the sizes 0 and 8, then push %rbp; mov %rsp, %rbp; mov (%rax), %rsp; call *%rax; pop %rbp; ret
printf '\0\6\4\1\2\1\20\11\17\1\0\125\110\211\345\110\213\040\377\320\135\303' >functions/switch

check "the table reader" fuzz table tables "$lib/table/table.c" "$top_srcdir/tools/tables/rows/rows.c" "${rest[@]}"
check "the CFI interpreter and its expressions" fuzz cfi sections -I"$top_srcdir" "$lib"/cfi/*.c
check "the compiler and the search for libraries" fuzz compile files "$lib/image/image.c" \
	"$compile"/{source,functions,collect,encode,dependencies,loader_folders,paths}.c "${rest[@]}"
check "Go's frame sizes" fuzz go_rows functions "$top_srcdir"/tools/tables/runtimes/go_*.c "${rest[@]}"
finish
