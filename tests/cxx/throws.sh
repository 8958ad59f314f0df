#!/bin/bash
# The throw hook with libstdc++ and libc++, shared and static, and preloaded as the crash helper has it.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/cxx/common.sh
. "$top_srcdir/tests/cxx/common.sh"

# runs RUNTIME OPTION...: links RUNTIME.o as pkg-config says, with the options last, as a compiler adds its runtime.
runs() {
	$linker "$1.o" -o "$1" -pthread "${ours[@]}" "${hook[@]}" -lfastunwind "${@:2}" && "./$1"
}

without_the_wrapper() {
	$CXX gnu.o -o plain -pthread "${ours[@]}" -lfastunwind-throw && ./plain
}

# GNU ld applies --wrap to the names that a shared library needs too.
with_hooked_library() {
	$CXX -shared gnu.o -o libhooked.so -pthread "${ours[@]}" "${hook[@]}" &&
		runs gnu -fuse-ld=bfd -Wl,--exclude-libs,ALL,--no-as-needed "$PWD/libhooked.so"
}

build_witness() {
	build witness.so -shared -fPIC -I"$top_srcdir/lib" "$here/witness.c" -Wl,--whole-archive \
		"$top_builddir"/lib/{throw/.libs/libhook.a,interpose/.libs/libnext.a} -Wl,--no-whole-archive &&
		$CC -D_GNU_SOURCE -I"$top_srcdir" "$top_srcdir/tests/compat/loader.c" -o loader -pthread -ldl
}

# witnessed PROGRAM [ARGUMENT...]: the kind of death is passed first.
witnessed() {
	local kind
	for kind in text bases noexcept thread abort; do
		LD_PRELOAD=$PWD/witness.so "$1" "$kind" "${@:2}"
	done | sed 's/^N12_GLOBAL__N_15mixedE/mixed/' | diff - <(printf '%s\n' 'PKc: some text' 'mixed: of many bases' 'i: -' \
		'St11logic_error: from afar' none)
}

# opened RUNTIME OPTION...: as a library of a C program, whose runtime is in no global scope.
opened() {
	$linker -shared "$1.o" -o "$1.so" -pthread "${ours[@]}" "${hook[@]}" "${@:2}" && ./loader live "./$1.so" &&
		witnessed ./loader "./$1.so"
}

linker="$CXX $CFLAGS"
check "the program compiles" cxx "$linker" -g0 -O1 -fPIC -c "$here/throws.cc" -o gnu.o
check "libstdc++" runs gnu
sanitized && finish
check "the witness builds" build_witness
check "under a second hook" env LD_PRELOAD="$PWD/witness.so" ./gnu
check "uncaught exceptions are described" witnessed ./gnu
check "libstdc++, opened by a C program" opened gnu
check "libstdc++, with no option but the library" without_the_wrapper
check "a program and its library, both with the hook" with_hooked_library
check "a static libstdc++" runs gnu -static-libstdc++
check "a static libstdc++, with its names hidden" runs gnu -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL
if [ -e "$built_libs/libfastunwind-throw.a" ]; then
	check "a static program" runs gnu -static
else
	skip "a static program" "needs a static library"
fi

need_libcxx
linker="clang++ ${libcxx_linking[*]}"
check "it compiles with libc++" cxx clang++ "${libcxx_headers[@]}" -fPIC -c "$here/throws.cc" -o llvm.o
check "libc++" runs llvm "${shared_libcxx[@]}"
check "libc++, with GNU ld" runs llvm -fuse-ld=bfd "${shared_libcxx[@]}"
check "its uncaught exceptions are described" witnessed ./llvm
check "libc++, opened by a C program" opened llvm "${shared_libcxx[@]}"
check "both runtimes in one process" ./loader live ./gnu.so ./llvm.so ./gnu.so
check "a static libc++" runs llvm "$libcxx"/lib/libc++{,abi}.a
[ ! -e "$built_libs/libfastunwind-throw.a" ] || check "a static program with libc++" runs llvm -static "$libcxx"/lib/libc++{,abi}.a
finish
