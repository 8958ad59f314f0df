# shellcheck shell=bash disable=SC2034 # the scripts use these
# Sourced after tap.sh by the tests of fastunwind.hpp.
here=${top_srcdir:?}/tests/cxx
ours=(-L"${built_libs:?}" -L"${top_builddir:?}/lib" "-Wl,-rpath,$built_libs")
read -ra hook < <(sed -n 's/^Libs: [^ ]*//p' "$top_builddir/package/fastunwind-throw.pc")

# cxx COMPILER ARGUMENT...
cxx() {
	$1 -std=c++17 -O1 -fno-optimize-sibling-calls -pthread -I"$top_srcdir/lib/include" -I"$top_srcdir" "${@:2}"
}
