#!/usr/bin/env bash
# `fastunwind link` with each linker, compiler and kind of output: the table is right, and the runtime uses it.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
sanitized && { skip linkers 'static links and other compilers cannot use the sanitized library' && finish; }
need gcc g++ clang ld.gold ld.lld mold llvm-strip eu-strip gdb

here=$top_srcdir/tests/link
flags=(-O2 -fPIC -ffunction-sections -fdata-sections -I"$top_srcdir/lib/include")
shared=(-L"$built_libs" "-Wl,-rpath,$built_libs" -lfastunwind)
gcc "${flags[@]}" -c "$here/probe.c" -o gcc.o
g++ "${flags[@]}" -c -x c++ "$here/probe.c" -o g++.o
clang "${flags[@]}" -c "$here/probe.c" -o clang.o
gcc "${flags[@]}" -flto -c "$here/probe.c" -o gcc-lto.o
clang "${flags[@]}" -flto -c "$here/probe.c" -o clang-lto.o
gcc "$here/opener.c" -o opener -ldl

runs() {
	if [[ $1 == *.so ]]; then ./opener "./$1"; else "./$1"; fi
}

holds_its_table() {
	"$fastunwind" verify "$1" >verified && grep -i embedded verified && runs "$1"
}

# links OUTPUT COMMAND...
links() {
	"$fastunwind" link -- "${@:2}" -o "$1" 2>messages
	cat messages
	! grep -q '^fastunwind' messages && holds_its_table "$1"
}

survives_strip() {
	local strip
	for strip in strip llvm-strip eu-strip; do
		cp "$1" "stripped-$1" && $strip "stripped-$1" && holds_its_table "stripped-$1" || return
	done
}

# same_bytes COMMAND...
same_bytes() {
	mkdir -p one two && "$fastunwind" link -- "$@" -o one/out && "$fastunwind" link -- "$@" -o two/out &&
		cmp one/out two/out
}

# With .eh_frame wiped, only the table can give the stack.
needs_no_eh_frame() {
	local offset size
	read -r offset size < <(readelf -SW "$1" | awk '{ sub(/.*\] /, "") } $1 == ".eh_frame" { print $4, $5 }')
	cp "$1" "wiped-$1" &&
		dd if=/dev/zero of="wiped-$1" bs=1 seek=$((16#$offset)) count=$((16#$size)) conv=notrunc && runs "wiped-$1"
}

# keeps_protections LINKER: our object takes neither the stack's protection nor the branches' away.
keeps_protections() {
	echo 'int f(void) { return 1; }' | gcc -fcf-protection -c -x c - -o protected.o &&
		"$fastunwind" link -- gcc "$1" -shared -nostdlib protected.o -o protected.so &&
		readelf -n protected.so | grep 'IBT, SHSTK' && readelf -lW protected.so | grep 'GNU_STACK.* RW ' &&
		"$fastunwind" verify protected.so
}

# A wrapper counts the links, and gdb the compilations of the table.
costs_two_links_and_a_compile() {
	# shellcheck disable=SC2016 # the wrapper expands this
	printf '#!/bin/sh\necho link >>work\nexec "$@"\n' >counted && chmod +x counted && : >work &&
		gdb -nx -batch -readnever -ex 'break compile_file' -ex 'ignore 1 9' -ex run -ex 'info breakpoints' \
			--args "$fastunwind" link -- ./counted "$@" -o counted-out | grep 'hit 1 time' &&
		[ "$(wc -l <work)" = 2 ] && holds_its_table counted-out
}

for linker in bfd gold lld mold; do
	use=-fuse-ld=$linker
	icf=-Wl,--icf=all lto=(gcc gcc-lto.o)
	[ $linker != bfd ] || icf=-O2
	[ $linker != lld ] || lto=(clang clang-lto.o)
	for compiler in gcc g++ clang; do
		check "$linker, $compiler: PIE" links pie $compiler "$use" -pie $compiler.o "${shared[@]}"
		check "$linker, $compiler: shared" links probe.so $compiler "$use" -shared $compiler.o "${shared[@]}"
	done
	check "$linker: not PIE" links fixed gcc "$use" -no-pie gcc.o "${shared[@]}"
	check "$linker: static" links static gcc "$use" -static gcc.o "$built_libs/libfastunwind.a"
	check "$linker: LTO" links lto "${lto[@]}" "$use" -O2 -flto "${shared[@]}"
	check "$linker: unused code dropped, identical code folded" \
		links folded gcc "$use" -Wl,--gc-sections $icf gcc.o "${shared[@]}"
	check "$linker: stripped, with no build id" links bare.so gcc "$use" -shared -s -Wl,--build-id=none gcc.o "${shared[@]}"
	for file in pie probe.so bare.so; do
		check "$linker: $file survives each strip" survives_strip $file
	done
	check "$linker: the table alone gives the stack" needs_no_eh_frame pie
	check "$linker: the same bytes each time" same_bytes gcc "$use" gcc.o "${shared[@]}"
	check "$linker: protections are kept" keeps_protections "$use"
	check "$linker: two links and one compile" costs_two_links_and_a_compile gcc "$use" gcc.o "${shared[@]}"
done
check 'static PIE' links static-pie gcc -static-pie gcc.o "$built_libs/libfastunwind.a"
check 'code that each link orders anew' \
	links shuffled gcc -fuse-ld=lld '-Wl,--shuffle-sections=.text*=0' gcc.o "${shared[@]}"
finish
