#!/bin/bash
# Every kind of debug data, against the source and against llvm-symbolizer.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc g++ clang clang++ llvm-symbolizer llvm-dwp dwp dwz jq python3

# agrees ELF [REFERENCE]: at each address that llvm-symbolizer has a line for in the reference.
agrees() {
	python3 "$here/compare.py" addresses "$1" 1500 | llvm-symbolizer --output-style=JSON --no-demangle -e "${2:-$1}" |
		grep -v '"FileName":"",[^}]*}]}$\|"Line":0,[^}]*"StartLine":0}]}$' >theirs
	cut -d'"' -f4 theirs | symbolize --json --no-demangle -e "$1" >ours 2>warnings &&
		python3 "$here/compare.py" judge ours theirs | grep ' different 0 lines [1-9].* inlined [1-9]' &&
		diff /dev/null warnings
}

built_with() {
	sample app "$@" && resolves app "$(call_site app)" && agrees app
}

for compiler in gcc clang; do
	for flags in -gdwarf-4 -gdwarf-5 '-gdwarf-4 -gsplit-dwarf' '-gdwarf-5 -gsplit-dwarf' \
		'-ffunction-sections -Wl,--gc-sections'; do
		# shellcheck disable=SC2086 # several flags
		check "$compiler $flags" built_with $compiler $flags
	done
done
for flags in -gdwarf-2 -gdwarf64 -flto -no-pie -fuse-ld=gold; do
	check "gcc $flags" built_with gcc $flags
done

templates() {
	"$@" -O2 -g "$here/templates.cc" -o templates && agrees templates
}
check "C++ from clang++" templates clang++
check "C++ from g++" templates g++

demangles() {
	nm "$1" | awk -v name="$2" '$2 ~ /[tTwW]/ && index($3, name) { print $1; exit }' | symbolize -e "$1" | grep -F "  $3 "
}
check "a C++ name is demangled" demangles templates Counter 'shop::Counter<long>::add(long const&)'
cat >names.c <<'END'
int a(void) __asm__("_ZN4shop4cart5total17h0123456789abcdefE"), b(void) __asm__("_RNvNtCs1234_4shop4cart5empty");
int c(void) __asm__("_Znonsense");
int a(void) { return 1; }
int b(void) { return 2; }
int c(void) { return 3; }
END
gcc -shared names.c -o names.so
check "an older Rust name is demangled" demangles names.so total shop::cart::total
check "a newer Rust name is demangled" demangles names.so empty shop::cart::empty
check "a name that only looks mangled is kept" demangles names.so nonsense _Znonsense

sample plain gcc
site=$(call_site plain)

compressed() {
	objcopy --compress-debug-sections="$1" plain packed && ! cmp -s plain packed && resolves packed "$site"
}
check "zlib sections" compressed zlib
check ".zdebug sections" compressed zlib-gnu
if objcopy --help | grep -q zstd; then
	check "zstd sections" compressed zstd
else
	missing "zstd sections" "an objcopy with zstd"
fi

# The name under which dwz refers to its shared file is relative, and so is not where the test runs.
shared_file() {
	rm -rf dwz && mkdir dwz && cp "$1" dwz/one && cp "$1" dwz/two && (cd dwz && dwz "${@:2}" -m shared one two) &&
		readelf -S dwz/one | grep -q 'debugaltlink\|debug_sup' && agrees dwz/one "$1"
}
check "dwz, C++" shared_file templates
check "dwz -5" shared_file templates -5
check "dwz, C" shared_file plain

shared_file_moved() {
	mkdir away && mv dwz/shared away &&
		chain -e dwz/one "$site" "$site" 2>warnings | grep "^outer sample.c:$(line_of OUTER sample.c)" &&
		warns_once "dwz/one: its dwz file was not found" && resolves dwz/one "$site" -d away
}
check "a missing dwz file costs names of inlined calls; a debug folder supplies it" shared_file_moved

packaged() {
	local packer=$1
	shift
	sample packaged "$@" -gsplit-dwarf && "$packer" -e packaged -o packaged.dwp && rm packaged-*.dwo &&
		resolves packaged "$(call_site packaged)" && agrees packaged
}
check "a DWARF 4 package" packaged dwp gcc -gdwarf-4
check "a DWARF 5 package" packaged llvm-dwp clang -gdwarf-5

split_file_lost() {
	sample split gcc -gsplit-dwarf && cp split-other.dwo split-sample.dwo &&
		chain -e split "$(call_site split)" 2>warnings | diff - <(echo "outer sample.h:$(line_of INNERMOST sample.h)") &&
		warns_once "split-sample.dwo is of another build"
}
check "a wrong .dwo file is refused, and names and lines remain" split_file_lost

# GNU objdump 2.44 misnames the stubs that start with bti.
foreign() {
	sample arm aarch64-linux-gnu-gcc -mbranch-protection=standard &&
		resolves arm "$(call_site arm llvm-objdump --disassemble-symbols)" && agrees arm
}
if command -v aarch64-linux-gnu-gcc >/dev/null; then
	check "an AArch64 file" foreign
else
	missing "an AArch64 file" gcc-aarch64-linux-gnu
fi

libc=$(gcc -print-file-name=libc.so.6)
id=$(build_id "$libc")
if [ -e "/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" ]; then
	check "libc, with its separate debug file" agrees "$libc"
else
	missing "libc, with its separate debug file" libc6-dbg
fi
finish
