#!/bin/bash
# fastunwind.hpp beside Boost.Stacktrace and cpptrace, and what the hook adds to a throw.
#
#   CPPTRACE   a prefix that holds cpptrace, as `micromamba create -p PREFIX -c conda-forge cpptrace` makes
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
cpptrace=${CPPTRACE:-$top_srcdir/build/cpptrace} with_cpptrace=()
read -ra hook < <(sed -n 's/^Libs: [^ ]*//p' "$top_builddir/package/fastunwind-throw.pc")

# compile ARGUMENT...
compile() {
	$CXX -std=c++17 -O2 -fno-optimize-sibling-calls -I"$top_srcdir/lib/include" -L"$top_builddir/lib" -L"$built_libs" \
		-Wl,-rpath,"$built_libs" "$@" || exit 2
}

compile -c "$top_srcdir/perf/cxx_throw.cc" -o throw.o
compile throw.o -o plain
compile throw.o -o hooked "${hook[@]}" -lfastunwind
for _ in {1..7}; do
	echo "plain $(./plain) hooked $(./hooked)"
done >throws
note "a throw through 10 frames, ns" "$(field plain throws)"
note "with the hook, ns" "$(field hooked throws)"
hold "what the hook adds, %" "$(awk '{ printf "%.1f\n", 100 * ($4 / $2 - 1) }' throws | median)" '<=' 10

if [ -e "$cpptrace/lib/libcpptrace.so" ]; then
	with_cpptrace=(-idirafter "$cpptrace/include" -L"$cpptrace/lib" "-Wl,-rpath,$cpptrace/lib" -lcpptrace)
else
	echo "cpptrace is not in $cpptrace, and is left out; see the head of $0" >&2
fi
compile "$top_srcdir/perf/cxx_capture.cc" -o captures -lfastunwind -ldl "${with_cpptrace[@]}"
for _ in {1..5}; do
	./captures || exit 2
done >costs
while read -r way name; do
	[ -n "$(field "$way" costs)" ] || continue
	note "$name, $(field "${way}_frames" costs) frames, ns" "$(field "$way" costs)"
done <<END
trace fastunwind::trace
fixed fastunwind::fixed_trace<64>
boost Boost.Stacktrace
cpptrace cpptrace's raw trace
END
note "Boost.Stacktrace / fastunwind::trace" "$(ratio "$(field boost costs)" "$(field trace costs)")"
((${#with_cpptrace[@]} == 0)) || note "cpptrace / fastunwind::trace" "$(ratio "$(field cpptrace costs)" "$(field trace costs)")"
finish
