#!/bin/bash
# The shadow stack's ids, held against glibc's backtrace(), and its example.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need clang++

# shellcheck disable=SC2086 # these variables hold several words
link() {
	$CXX $CFLAGS -pthread "$@" $LDFLAGS -L"$built_libs" -Wl,-rpath,"$built_libs" -lfastunwind-shadow -lfastunwind -ldl
}

includes=(-D_GNU_SOURCE -I"$top_srcdir/lib/include" -I"$top_srcdir" -I"$top_srcdir/lib")
$CC -O2 "${includes[@]}" -c "$top_srcdir/tests/shadow/probe.c" || exit 1

# Unlike gcc, clang calls no exit hook when an exception passes.
for compiler in "$CXX -O0" "$CXX -O2" "clang++ -O2"; do
	name=${compiler#ccache }
	$compiler -U_FORTIFY_SOURCE -finstrument-functions "${includes[@]}" -c "$top_srcdir/tests/shadow/paths.cc" &&
		link paths.o probe.o -o paths || exit 1
	check "$name: exceptions, longjmp, signals, alloca and threads" ./paths random "${SHADOW_ROUNDS:-2000}"
	check "$name: handlers that interrupt a hook, and jump out of it" ./paths timer
	check "$name: fibers" ./paths fibers
	check "$name: a full depot gives 0, and each depot has its own ids" ./paths depots
	check "$name: known calls need no unwinding, at any depth" ./paths constant
done
check "overflow" ./paths overflow

example() {
	$CC -O1 -g -finstrument-functions -fsanitize=thread "${includes[@]}" -c "$top_srcdir/man/examples/accesses.c" &&
		link accesses.o -o accesses && ./accesses >printed && cat printed &&
		grep -x "1000 loads and 0 stores at:" printed && [ "$(grep -cx "0 loads and 500 stores at:" printed)" = 2 ]
}
check "the example counts every load and store by call path" example
finish
