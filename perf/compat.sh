#!/bin/bash
# The drop-in: the same binaries with and without the preload. RUNS sets how often each whole program runs.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
rustc=$(command -p -v rustc || echo rustc)
need python3 heaptrack "$rustc"
compat=$built_libs/libfastunwind-compat.so

# libunwind defines backtrace and _Unwind_Backtrace too, so glibc and libgcc go first.
$CC -O2 -fno-optimize-sibling-calls -I"$top_srcdir" "$top_srcdir/perf/"{compat,capture/descend}.c -o captures -lc -lgcc_s -lunwind || exit 2
for _ in 1 2 3 4 5; do
	./captures >>before && LD_PRELOAD=$compat ./captures >>after || exit 2
done
while read -r way floor; do
	note "$way, 38 frames: before, ns" "$(field "$way" before)"
	note "$way, 38 frames: preloaded, ns" "$(field "$way" after)"
	hold "$way: before / preloaded" "$(ratio "$(field "$way" before)" "$(field "$way" after)")" '>=' "$floor"
done <<END
backtrace 30
unw_backtrace 5
cursor 10
_Unwind_Backtrace 10
END

# cpu_seconds COMMAND...: with every process that it starts. Nothing when it fails.
cpu_seconds() {
	local TIMEFORMAT='%U %S'
	{ time "$@" >/dev/null 2>&1 </dev/null; } 2>spent && awk '{ print $1 + $2 }' spent
}

# A busy machine only ever adds time.
quickest() {
	sed -n "s/^$1 //p" runs | sort -g | head -n 1
}

# gain LIBRARY COMMAND...: CPU time with the library preloaded, over that with ours too.
gain() {
	local run
	for ((run = 0; run < ${RUNS:-3}; run++)); do
		echo "before $(cpu_seconds env LD_PRELOAD="$1" "${@:2}")"
		echo "after $(cpu_seconds env LD_PRELOAD="$compat $1" "${@:2}")"
	done >runs
	ratio "$(quickest before)" "$(quickest after)"
}

for library in libjemalloc.so.2 libtcmalloc.so.4 libprofiler.so.0; do
	[ -z "$(LD_PRELOAD=$library env true 2>&1)" ] || { echo "${0##*/}: needs $library; install it" >&2 && exit 2; }
done
# This runs long enough for once to do.
hold "python, jemalloc sampling everything: before / preloaded" \
	"$(RUNS=1 gain libjemalloc.so.2 MALLOC_CONF=prof:true,lg_prof_sample:0 "${python[@]}")" '>=' 2
note "python, jemalloc's usual sampling: before / preloaded" "$(gain libjemalloc.so.2 MALLOC_CONF=prof:true "${python[@]}")"
note "python, heaptrack: before / preloaded" "$(gain '' heaptrack -o trace "${python[@]}")"
# The usual workload would take minutes before.
note "python's start, gperftools' heap profiler: before / preloaded" \
	"$(gain libtcmalloc.so.4 HEAPPROFILE=heap "${python[0]}" -S -c 'import json')"
note "python, gperftools' CPU profiler: before / preloaded" "$(gain libprofiler.so.0 CPUPROFILE=cpu "${python[@]}")"

"$rustc" -O -o panics - <<<'fn main() { for _ in 0..2000 { let _ = std::panic::catch_unwind(|| panic!()); } }' || exit 2
note "Rust, 2,000 panics with backtraces: before / preloaded" "$(gain '' RUST_BACKTRACE=1 ./panics)"
finish
