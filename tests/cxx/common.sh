# shellcheck shell=bash disable=SC2034 # the scripts use these
# Sourced after tap.sh by the tests of fastunwind.hpp.
#
#   LIBCXX   the folder that .ci/libcxx has filled
here=${top_srcdir:?}/tests/cxx
ours=(-L"${built_libs:?}" -L"${top_builddir:?}/lib" "-Wl,-rpath,$built_libs")
read -ra hook < <(sed -n 's/^Libs: [^ ]*//p' "$top_builddir/package/fastunwind-throw.pc")

# cxx COMPILER ARGUMENT...
cxx() {
	$1 -std=c++17 -O1 -fno-optimize-sibling-calls -pthread -I"$top_srcdir/lib/include" -I"$top_srcdir" "${@:2}"
}

libcxx=${LIBCXX:-$top_srcdir/build/libc++}
libcxx_headers=(-nostdinc++ -isystem "$libcxx/include/c++/v1")
libcxx_linking=(-nostdlib++ -fuse-ld=lld "-Wl,--disable-new-dtags,-rpath,$libcxx/lib")
shared_libcxx=("$libcxx"/lib/libc++{,abi}.so.1)

need_libcxx() {
	need clang++ ld.lld
	[ -d "$libcxx" ] || { missing libc++ "the library that .ci/libcxx unpacks" && finish; }
}
