#!/bin/bash
# Exceptions and the ends of threads stay with the unwinder that had them, however that was loaded.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/compat/common.sh
. "$top_srcdir/tests/compat/common.sh"
not_sanitized
need_libunwind

libunwind=("-Wl,--no-as-needed" -lunwind)
ours=(-L"$built_libs" "-Wl,-rpath,$built_libs" -lfastunwind-compat)

builds() {
	compile "$CXX" program.o -c "$here/throws.cc" && compile "$CXX" plugin.o -c -fPIC -DPLUGIN "$here/throws.cc" &&
		compile "$CXX" plain program.o && compile "$CXX" with-libunwind program.o "${libunwind[@]}" &&
		compile "$CXX" own-libgcc program.o -static-libgcc -static-libstdc++ &&
		compile "$CXX" linked program.o "${ours[@]}" "${libunwind[@]}" &&
		compile "$CXX" plain.so -shared plugin.o && compile "$CXX" with-libunwind.so -shared plugin.o "${libunwind[@]}" &&
		compile "$CXX" early program.o -Wl,--no-as-needed ./plain.so &&
		compile "$CC" tuner.so -shared -fPIC "$here/tuner.c" -lunwind &&
		compile "$CC" loader "$here/loader.c" -fno-exceptions -ldl && compile "$CC" cleanups "$here/loader.c" -ldl
}

throws() {
	as_before "$@" && grep -q 'caught an error' after && ! grep 'not traced' after && served _Unwind_Backtrace 3
}

ends_threads() {
	as_before "$@" && grep -q 'left a cancelled' after && grep -q 'left an exiting' after
}

# same_as_plain PROGRAM
same_as_plain() {
	diff <(./plain throw) <("$1" throw)
}

statically() {
	compile "$CXX" static -static program.o -L"$built_libs" -lfastunwind-compat -lfastunwind && same_as_plain ./static &&
		FASTUNWIND_COMPAT_STATS=$PWD/counts ./static threads && served backtrace 2
}

check "the programs build" builds
check "C++ throws" throws ./plain throw
check "C++ throws, linked with -lunwind" throws ./with-libunwind throw
check "C++ throws, with a libgcc of its own" as_before ./own-libgcc throw
check "C++ throws, in a library that starts before ours" throws ./early throw
check "C++ throws, with ours linked ahead of -lunwind" same_as_plain ./linked
check "C++ throws, in a plugin of a C program" throws ./loader throw ./plain.so
check "C++ throws, in a plugin that is linked with -lunwind" throws ./loader throw ./with-libunwind.so
check "C++ throws, in a plugin that comes after libunwind" throws ./loader throw ./tuner.so ./plain.so
check "libunwind is loaded, unloaded and loaded again" as_before ./loader tune ./tuner.so ./plain.so ./tuner.so
check "C++ threads end" ends_threads ./plain threads
check "C++ threads end, in a plugin" ends_threads ./loader threads ./plain.so
check "C threads end" ends_threads ./loader threads
check "C threads end, with cleanups in their CFI" ends_threads ./cleanups threads
if [ -e "$built_libs/libfastunwind-compat.a" ]; then
	check "a static program throws through its libgcc" statically
else
	skip "a static program" "needs a static library"
fi
finish
