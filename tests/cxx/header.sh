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
	cxx "$@" -g -O1 "${strict[@]}" "$here/values.cc" -o values "${libraries[@]}" && ./values >printed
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
check "an older standard is named as the cause" grep 'need C++17' <(is_clean clang++ -std=c++14 -ferror-limit=1 2>&1)
need_libcxx
with_libcxx=(clang++ -std=c++20 "${libcxx_headers[@]}" -D_LIBCPP_ENABLE_EXPERIMENTAL)
libraries+=("${libcxx_linking[@]}" "${shared_libcxx[@]}")
check "the same values from clang and libc++, in C++20 and without exceptions" values "${with_libcxx[@]}" -fno-exceptions
check "that included std::format" grep -x 'std::format works' printed
finish
