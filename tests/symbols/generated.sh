#!/bin/bash
# The perf map and the jitdump of a real node, through `fastunwind symbolize`.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need node jq

cat >hot.js <<'END'
function hot(list) {
	list.push(Date.now());
	list.sort();
	return list.join();
}
%PrepareFunctionForOptimization(hot);
hot([1]), hot([2]);
%OptimizeFunctionOnNextCall(hot);
hot([3]);
console.log(process.pid);
END
pid=$(node --allow-natives-syntax --perf-basic-prof --perf-prof hot.js)
mv "/tmp/perf-$pid.map" .
read -r start size listed < <(grep '\*hot ' "perf-$pid.map" | tail -n 1)

# answers FILE: for each byte of the optimised function.
answers() {
	seq $((0x${start#0x})) $((0x${start#0x} + 0x${size#0x} - 1)) | xargs printf '%x\n' | chain -e "$1" 2>&1 | uniq
}

from_map() {
	[ -n "$listed" ] && answers "$1" | diff - <(echo "$listed :null")
}
check "a perf map" from_map "perf-$pid.map"
sed 's/$/\r/' "perf-$pid.map" | head -c -30 >perf-1.map
check "with CRLF, and cut short" from_map perf-1.map

# Some releases of node write rubbish for the file, and then there is no line.
from_dump() {
	answers "$1" | tee got && ! grep -vxF -e "$listed :null" "-e$listed hot.js:"{1..5} got
}
check "a jitdump gives the same name, and no wrong line" from_dump "jit-$pid.dump"

refused() {
	echo 'Memory Configuration' >perf-2.map && ! symbolize -e perf-2.map 1 2>warnings && warns_once "perf-2.map lists no code"
}
check "other text is refused" refused

# Each function is compiled by itself, so the samples lie at many addresses.
is_one_frame() {
	"$fastunwind" profile -o busy.rec -- node --sparkplug --always-sparkplug -e '
		const steps = Array.from({length: 20}, (_, i) => new Function("n", "let s = " + i + "; while (n--) s ^= n; return s"));
		while (process.cpuUsage().user < 300000) steps.forEach(step => step(20000))' 2>summary &&
		cat summary && grep -q 'run node with --perf-basic-prof' summary &&
		"$fastunwind" report -f folded busy.rec | sed 's/ [0-9]*$//' | tr ';' '\n' | grep -E 'generated|^0x' | sort -u >frames &&
		cat frames && [ "$(wc -l <frames)" = 1 ] && grep -q generated frames
}
if sanitized; then
	skip "generated code without a name" "a sanitizer's runtime must be loaded first"
else
	check "generated code without a name is one frame, and the summary says what would name it" is_one_frame
fi
finish
