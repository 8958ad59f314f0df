#!/bin/bash
# libFuzzer on the parsers of logs, of addresses, of debug data and of other names.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need clang gcc python3 xz
symbols=$top_srcdir/lib/symbols tools=$top_srcdir/tools
read -ra dwarf_flags < <(sed -n 's/^DWARF_CFLAGS = //p' "$top_builddir/Makefile")
read -ra dwarf_libs < <(sed -n 's/^DWARF_LIBS = //p' "$top_builddir/Makefile")

mkdir logs data names
cp "$top_srcdir/tests/fixtures/symbolize-v1.txt" logs
printf '12:00 ./app(main+0x1a)[0x55d0c2a0105e]\r\n/lib/x.so(+0x10) [0x7f10]\n' >logs/glibc
printf '0x1a2b, [FF]\n' >logs/addresses
for version in 4 5; do
	gcc -O2 -gdwarf-$version -shared -fPIC -nostdlib -Wl,-z,noseparate-code "$top_srcdir/tests/symbols/other.c" -o module
	objcopy --dump-section .debug_line=data/lines-$version --compress-debug-sections --add-gnu-debuglink=module \
		module data/module-$version
done
objcopy --dump-section .debug_rnglists=data/ranges --dump-section .debug_aranges=data/units module
python3 "$top_srcdir/tests/symbols/seeds.py" names
printf '1000 10 f\r\n0x2000 0x20 g h\n3000 1' >names/map
printf 'std::vector<a<b<int> >, (1)>(2)>::operator<< <%080d>((anonymous namespace)::c)' 0 >names/template
gcc -s -shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,max-page-size=16,-z,norelro -x c - -o stubs <<<'int f(void); int g(void) { return f(); }'
xz -0 <stubs >stubs.xz
objcopy --add-section .gnu_debugdata=stubs.xz stubs names/stubs

check "the seed of Go's table reaches its inlined calls" \
	eval "'$fastunwind' symbolize -e names/go 100f | grep '^0x100f  h .*(inlined)'"
check "other names" fuzz names names "$symbols"/{elf_file,elf_names,extents,go_table,jit_history,jitdump}.c \
	"$symbols"/{perf_map,plt,range_map,shortage,shorten,symbol_table}.c "$top_builddir/lib/.libs/libcore.a" \
	"${dwarf_libs[@]}" -lelf -lz -llzma -lzstd
check "debug data" fuzz symbolize_dwarf data "$symbols"/{debug_file,elf_file,lines,package,range_list,range_map,shortage,symbol_table}.c \
	"${dwarf_flags[@]}" "${dwarf_libs[@]}" -lelf -lz -lzstd
check "logs and addresses" fuzz symbolize_log logs "$tools"/symbolize/{addresses,digits,filter,glibc_line,json,line_reader,print,raw}.c \
	"$tools"/common/{memory,text}.c "$symbols"/{format,shorten}.c
finish
