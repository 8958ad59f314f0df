#!/bin/bash
# fastunwind.hpp: its values, its warnings under both compilers, and the manual's programs.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/cxx/common.sh
. "$top_srcdir/tests/cxx/common.sh"
strict=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wold-style-cast -Werror)
libraries=("${ours[@]}" -lfastunwind-symbols -lfastunwind)

# values COMPILER OPTION...
values() {
	cxx "$@" -g -O1 "${strict[@]}" "$here/values.cc" -o values "${libraries[@]}" && ./values
}

# is_clean COMPILER OPTION...
is_clean() {
	cxx "$@" "${strict[@]}" -fsyntax-only -xc++ - <<<'#include <fastunwind.hpp>
		template class fastunwind::fixed_trace<1>;'
}

shows_the_throw() {
	cxx "$CXX $CFLAGS" -g -O0 "$top_srcdir/man/examples/throw_site.cc" -o example "${hook[@]}" "${libraries[@]}" &&
		./example >printed || return
	cat printed
	grep -A 1 'parse_port.* at .*throw_site.cc:8' printed | grep -E '#[0-9] +main at '
}

registers_fibers() {
	cxx "$CXX" "$here/fibers.cc" -o fibers "${libraries[@]}" -lboost_context && ./fibers &&
		cxx "$CXX" -O0 "$top_srcdir/man/examples/boost_fiber.cc" -o example "${libraries[@]}" -lboost_context &&
		./example | grep -x '[1-9] frames'
}

check "traces equal backtrace's, are values, have names, and work in a handler" values "$CXX $CFLAGS"
check "the manual's program shows where the standard library threw" shows_the_throw
sanitized && finish
check "no warning from gcc without exceptions, in C++20" is_clean "$CXX" -std=c++20 -fno-exceptions -fno-rtti
if [ -d /usr/include/boost/context ]; then
	check "the allocator registers Boost.Context's stacks" registers_fibers
else
	missing "Boost.Context" libboost-context-dev
fi
need clang++
check "no warning from clang" is_clean clang++
check "the same values from clang, in C++20 and without exceptions" values clang++ -std=c++20 -fno-exceptions
cxx clang++ -std=c++20 -dM -E "$top_srcdir/lib/include/fastunwind.hpp" | grep -q FUW_HAS_STD_FORMAT ||
	skip "std::format" "this C++ library lacks it"
finish
