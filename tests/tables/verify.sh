#!/bin/bash
# `fastunwind verify` and `dump`, and each source of rules.
# shellcheck source=tests/tables/common.sh disable=SC2317 # check calls the functions
. "${top_srcdir:?}/tests/tables/common.sh"
need gcc g++ clang readelf objcopy strip
if [ "$(uname -m)" != x86_64 ]; then
	skip "${0##*/}" "its assembly is for x86-64"
	finish
fi
fixture=$top_srcdir/tests/fixtures/table-1

for library in libstdc++.so.6 libc.so.6; do
	check "the table of $library agrees with libdwarf" verifies_in_half_the_size "$(g++ -print-file-name=$library)"
done
check "glibc's signal trampoline is recognised" says 'signal frame$' dump real.fuw

gcc -nostdlib -static "$top_srcdir/tests/tables/shapes.s" -o shapes -Wl,-e,entry,--build-id=0x0123456789abcdef,-Ttext=0x500000 &&
	"$fastunwind" compile -o shapes.fuw shapes >/dev/null || exit 1

prints_fixture() { "$fastunwind" dump "$1" | tail -n +2 | diff - "$fixture.txt"; }
check "dump prints each kind of rule" prints_fixture shapes.fuw
check "the stored table of version 1 is read" prints_fixture "$fixture.fuw"
check "and it verifies" says ' 0 differences' verify shapes "$fixture.fuw"

while read -r symbol offset how; do
	check "verify catches $how at $symbol+$offset under a valid checksum" \
		catches shapes shapes.fuw "$(address_of shapes "$symbol" "$offset")" "$how"
done <<'END'
entry 0 kind=1
entry -1 kind=1
framed 0 cfa
framed 100 saved
framed 100 flag=1
framed 100 flag=2
framed 100 flag=4
framed 100 flag=8
framed 3000 kind=0
framed 3000 kind=3
framed 3000 kind=4
framed 5305 kind=5
others 0 cfa
others 1 flag=16
others 2 saved
others 3 saved
others 4 kind=1
others 4 kind=0
others 2000 kind=3
END

gcc -O2 app.c -o app || exit 1
head -c -1 shapes.fuw >cut.fuw
cp shapes.fuw damaged.fuw && poke damaged.fuw 140 '\377'
cp shapes.fuw newer.fuw && poke newer.fuw 8 '\2'
for command in 'verify shapes' dump; do
	while read -r file cause; do
		# shellcheck disable=SC2086 # the command may be two words
		check "$command refuses $file" refused 1 "$file.*$cause" $command "$file"
	done <<'END'
cut.fuw cut short
damaged.fuw damaged
newer.fuw newer version
absent.fuw No such file
app.c is not a
END
done
check "verify refuses a stale table" refused 1 'another build.*0123456789abcdef' verify app shapes.fuw
check "verify needs a table" refused 1 'has no table' verify app
check "verify says that the program comes first" refused 2 'is a table' verify shapes.fuw shapes
check "dump compiles a program that has none, and marks derived rows" says 'ra=\[cfa-8\] derived$' dump app

wrong_derived_rule() { says . compile -o app.fuw app && catches app app.fuw "$(address_of app _init 4)" cfa; }
check "verify catches a wrong derived rule" wrong_derived_rule

embedded() { "$fastunwind" link -- gcc -O2 app.c -o linked && says 'embedded.* 0 diff' verify linked && says '^# .*embedded' dump linked; }
check "verify and dump use an embedded table, and say so" embedded

wrong_cfi() {
	printf '%s\n' '.globl f' '.type f, @function' 'f: .cfi_startproc' 'push %rbx' ".cfi_def_cfa_offset $1" 'pop %rbx' \
		'.cfi_def_cfa_offset 8' ret .cfi_endproc | gcc -shared -nostdlib -xassembler - -o f.so 2>/dev/null &&
		"$fastunwind" verify --derive f.so
}
checks_assembly() { wrong_cfi 16 && { wrong_cfi 24; [ $? = 1 ]; }; }
check "verify --derive passes true CFI and fails false CFI" checks_assembly

# has_cfi_rules ELF: its table has work()'s large frame from CFI, and verifies.
has_cfi_rules() {
	says . compile --force -o rules.fuw "$1" && says 'cfa=rsp\+4[0-9][0-9] ra=\[cfa-8\]( rbp=[^ ]*)?$' dump rules.fuw &&
		says ' 0 differences' verify "$1" rules.fuw && ! grep unchecked said
}
built_with() { "$@" -O2 app.c -o built && has_cfi_rules built; }
check ".eh_frame without a header" built_with gcc -Wl,--no-eh-frame-hdr
no_search_table() { cp app plain && poke plain $(($(section_offset plain .eh_frame_hdr) + 2)) '\377\377' && has_cfi_rules plain; }
check "a header without a search table" no_search_table
no_sections() { cp app flat && poke flat 40 '\0\0\0\0\0\0\0\0' && poke flat 60 '\0\0\0\0' && says . compile -o flat.fuw flat && says ' 0 diff' verify app flat.fuw; }
check "a file without section headers" no_sections
debug_frame=(-g -fno-asynchronous-unwind-tables)
check ".debug_frame from gcc" built_with gcc "${debug_frame[@]}"
check ".debug_frame of 64-bit DWARF" built_with gcc "${debug_frame[@]}" -gdwarf64 -fno-dwarf2-cfi-asm
check ".debug_frame from clang, compressed" built_with clang "${debug_frame[@]}" -gz

separate_file() {
	gcc -O2 "${debug_frame[@]}" app.c -o split && objcopy --only-keep-debug split away && strip split && mv away split.debug &&
		objcopy --add-gnu-debuglink=split.debug split && mv split.debug away && says . compile --dir late split &&
		mv away split.debug && says 'rules for' compile --dir late split && has_cfi_rules split && rm split.debug &&
		says 'up to date' compile --dir late split && says '0 differences.*debug_frame is gone' verify split rules.fuw
}
check ".debug_frame in a debug file, which may come later or go" separate_file

# As in libgcrypt's assembly.
register_after_expression() {
	printf '%s\n' 'f: .cfi_startproc' '.cfi_def_cfa_offset 56' '.cfi_escape 0x0f, 3, 0x77, 8, 6' nop \
		'.cfi_def_cfa_register rsp' ret .cfi_endproc | gcc -shared -nostdlib -xassembler - -o odd.so 2>/dev/null &&
		says . compile -o odd.fuw odd.so && says 'cfa=rsp\+56 ' dump odd.fuw && says ' 0 differences' verify odd.so odd.fuw &&
		catches odd.so odd.fuw "$(address_of odd.so f 1)" cfa
}
check "a register may follow an expression" register_after_expression

damaged_entry() {
	printf '%s\n' 'f: .cfi_startproc' 'push %rbx' '.cfi_def_cfa_offset 16' '.cfi_escape 0x0b' ret .cfi_endproc '.section .note.GNU-stack' >bad.s &&
		gcc -O2 app.c bad.s -o partly && refused 0 'warning: partly has damaged.*entries: 1' compile -o partly.fuw partly &&
		says "^0*$(address_of partly f 1)-.* no rule" dump partly.fuw
}
check "a damaged FDE gets no rule and a warning" damaged_entry
finish
