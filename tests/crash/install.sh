#!/bin/bash
# fuw_crash_install(), the stored raw trace, and the manual's examples.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/crash/expect.sh
. "$top_srcdir/tests/crash/expect.sh"
need perl addr2line
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:detect_leaks=0

build victim -O2 -g -DLINKED "$top_srcdir/tests/crash/victim.c" -ldl
$CC -O2 -shared -fPIC "$top_srcdir/tests/crash/plugin.c" -o plugin.so

# raw WAY END PATTERN...
raw() {
	ends "$2" ./victim "$1" && says "${@:3}"
}

# The functions of victim's frames, as binutils names them.
functions() {
	sed -n 's|.* offset=\(0x[0-9a-f]*\) .*/victim$|\1|p' err | addr2line -f -e victim | sed -n 'p;n' | xargs
}

fault() {
	raw null_write SEGV 'crash signal=sigsegv code=1 .*null-pointer address=0x10 .*name=victim program=/.*/victim$' \
		'frame n=0 .*flags=i ' 'stop=complete' && [ "$(functions)" = "poke main _start" ]
}
check "one call gives a raw report" fault

# Frames, repeats and omissions must add up to each position, and to the depth.
adds_up() {
	raw "$@" && [ "$(wc -l <err)" -lt 300 ] && awk '
		{ split($4, first, "="); split($5, second, "=") }
		$3 == "frame" && first[2] != n++ { exit 1 }
		$3 == "repeat" { n += first[2] * (second[2] - 1) }
		$3 == "omit" { n += first[2] }
		$3 == "end" { exit first[2] != n || n < 10000 }' err
}
check "a stack overflow" adds_up overflow SEGV stack-overflow 'repeat frames=2 ' stop=complete
check "a stack overflow in a thread" adds_up thread_overflow SEGV stack-overflow 'repeat frames=2 ' stop=complete
check "a deep stack with no pattern loses its middle" adds_up wander SEGV stack-overflow omit stop=complete
check "a write to read-only memory" raw read_only SEGV 'code=2 cause=(write|access)-to-protected-memory'
check "abort" raw aborts ABRT 'code=-6 cause=the-program-called-abort pid='
check "a relative module's path is made absolute" raw in_plugin SEGV 'n=0 .*module=/.*[^.]/plugin.so$'
check "a forked child" raw in_child 7 ' crash ' stop=complete
check "two threads at once" raw two_threads SEGV ' crash ' stop=complete
check "the stacks of ended threads are freed" raw churn 0

# handled WAY END [PATTERN]: the handler runs once, and there is one report or, without a pattern, none.
handled() {
	raw "$@" && [ "$(cat out)" = handled ] && [ "$(grep -c ' crash ' err)" = $(($# - 2)) ]
}
check "an earlier handler that recovers" handled handler_recovers 0
check "an earlier handler that exits" handled handler_exits 41
for way in handler_resets handler_raises handler_runs_once restores; do
	check "a handler that gives up: $way" handled $way SEGV 'null-pointer address=0x10 '
done
check "an earlier handler that returns into abort" handled handler_of_abort ABRT called-abort
check "a reader that has stopped does not keep the process alive" raw stuck_reader SEGV
check "a reader that has gone does not change the signal" raw gone_reader TRAP
check "exit in another thread does not hide the crash" raw exit_race SEGV

under_valgrind() {
	ends SEGV valgrind -q --tool=none --read-inline-info=no ./victim null_write && says stop=complete && ! grep -q INTERNAL err
}
if sanitized; then
	skip "a crash under valgrind" "valgrind cannot run a sanitized program"
elif command -v valgrind >/dev/null; then
	check "a crash under valgrind" under_valgrind
else
	missing "a crash under valgrind" valgrind
fi

for example in write_trace crash_install; do
	build $example -g "$top_srcdir/man/examples/$example.c"
done
trace_example() {
	ends 0 ./write_trace && cp out err && says 'n=0 .*/write_trace$' stop=complete
}
crash_example() {
	ends ABRT ./crash_install && says called-abort '/crash_install$' stop=complete
}
check "the example of fuw_write_trace(3)" trace_example
check "the example of fuw_crash_install(3)" crash_example

[ -x "$fastunwind" ] || finish
fixture=$top_srcdir/tests/fixtures/trace-v1.txt

resolves() {
	./write_trace | "$fastunwind" symbolize >err && says 'main.*write_trace.c:13' _start
}
reads_fixture() {
	"$fastunwind" symbolize <"$fixture" >err
	says SIGSEGV 'My App.*0x1164' '40,000 times' 500 0x1091 worker jit::loop 'no-id.so.*0x1020' 0x1234 &&
		! grep -q fuw:1 err
}
refuses_newer() {
	sed s/^fuw:1/fuw:2/ "$fixture" >newer
	ends 1 "$fastunwind" symbolize <newer && says 'newer|later'
}
check "symbolize resolves a written trace" resolves
check "the stored version 1 is read" reads_fixture
check "a newer version is refused" refuses_newer
finish
