#!/bin/bash
# The options, streams, statuses and messages of `fastunwind heap`.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject blocks blocks.c

streams() {
	echo in | exits 7 trace -- sh -c 'cat; echo err >&2; exit 7' >out && equal "$(cat out)" in &&
		equal "$(head -n 1 summary)" err && tail -n 1 summary | grep "fastunwind report heap.rec$"
}
check "the command keeps its streams and status, and the next command is named" streams

report() {
	"$fastunwind" heap ./blocks verdicts && "$fastunwind" report fastunwind-heap-*.rec >text &&
		grep -m 1 blocks.c text | grep lose_large
}
check "the report opens with the largest leak" report

failing() {
	trace -- ./blocks lose && exits 23 trace --fail-on-leaks -- ./blocks lose &&
		trace --fail-on-leaks -- ./blocks family && exits 5 trace --fail-on-leaks -- sh -c './blocks lose; exit 5' &&
		exits 23 trace --fail-on-leaks -- sh -c './blocks lose; true'
}
check "--fail-on-leaks fails for leaks alone, also a child's" failing

suppressed() {
	echo 'leak:lose_l*' >some
	printf 'leak:lose_cycle\nleak:lose_owner\nleak:^lose$\n' >rest
	exits 23 trace --fail-on-leaks --suppressions some -- ./blocks verdicts &&
		trace --fail-on-leaks --suppressions some --suppressions rest -- ./blocks verdicts &&
		equal "$(total suppressed)" "19 1049950"
}
check "known leaks can be suppressed" suppressed

# refuses STATUS TEXT ARGUMENT...
refuses() {
	exits "$1" "$fastunwind" heap "${@:3}" 2>message && cat message && grep -q -- "$2" message
}

wrong_use() {
	refuses 2 "name the command" && refuses 2 "1 to 4096" --depth 0 true && refuses 2 "1 to 4096" --depth 4097 true &&
		refuses 2 "process id" --snapshot x && refuses 2 "no command" --snapshot 5 true &&
		refuses 2 "such as 524288" --sample 0 true && refuses 2 "leave out --sample" --sample 9 --fail-on-leaks true &&
		refuses 2 "goes with --sample" --seed 1 true && refuses 2 "such as 60" --interval 1m true &&
		refuses 2 "goes with --snapshot" --leaks true && refuses 2 "no option but" --snapshot 5 --mmap &&
		refuses 1 absent --suppressions absent true && refuses 127 absent ./absent &&
		refuses 1 absent/x -o absent/x touch ran && [ ! -e ran ] && "$fastunwind" heap --help | grep Example
}
check "wrong use gets a message" wrong_use

untraceable() {
	subject static blocks.c -static && refuses 1 static ./static lose &&
		subject own own_malloc.c && refuses 1 "malloc in its executable" --fail-on-leaks ./own
}
check "a static program, and one with its own malloc, get a message" untraceable

escaping() {
	refuses 1 "without our LD_PRELOAD" --fail-on-leaks env -i ./blocks lose &&
		trace --fail-on-leaks -- env ./blocks family && equal "$(jq -c .notes heap.json)" "[]"
}
check "a command that goes on untraced does not pass for free of leaks" escaping
finish
