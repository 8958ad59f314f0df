#!/bin/bash
# fastunwind run, on programs that know nothing of us.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own words; check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/crash/expect.sh
. "$top_srcdir/tests/crash/expect.sh"
if sanitized; then
	skip "fastunwind run" "a sanitizer's runtime cannot follow a preloaded library that uses it"
	finish
fi
need perl script jq gcc clang

here=$top_srcdir/tests/crash
$CC -O2 -g -D_GNU_SOURCE -pthread "$here/victim.c" -o victim -ldl
$CC -O2 -g -shared -fPIC "$here/plugin.c" -o plugin.so
$CXX -O2 -g -pthread "$here/throws.cc" -o throws
echo 'int main(void) { return 0; }' | $CC -xc - -xnone -Wl,--no-as-needed "$PWD/plugin.so" -o early
fault_line=$(grep -n 'the faulting line' "$here/victim.c" | cut -d: -f1)

# reports WAY END PATTERN...
reports() {
	ends "$2" "$fastunwind" run -- ./victim "$1" && says "${@:3}"
}

# The C library's debug data takes most of a run's time, so cases that differ only before the report read it raw.
# raw WAY END PATTERN...
raw() {
	ends "$2" "$fastunwind" run --raw ./victim "$1" && says "${@:3}"
}

check "a fault shows its cause, address, inlined call and line" \
	reports null_write SEGV SIGSEGV 'null pointer' "poke.*victim.c:$fault_line" 'null_write.*victim.c' main _start
check "the report has the address and the thread's name" bash -c "grep -qw 0x10 err && grep -q victim err"
check "there is no colour in a file" bash -c "! grep -q $'\033' err"
check "a stack overflow is folded, and its outermost frames are shown" \
	reports overflow SEGV 'stack overflow' '\.\.\. 2 frames repeated [0-9]+,[0-9]{3} times' overflow main _start
check "a stack overflow in a thread" reports thread_overflow SEGV 'Worker 1' repeated overflow worker
check "a stack overflow in an ISO C thread" raw iso_overflow SEGV stack-overflow repeat stop=complete
check "SIGBUS" raw bus BUS 'sigbus.*mapped-file.*address=' stop=complete
check "SIGILL" raw illegal ILL 'sigill.*illegal-instruction' stop=complete
check "SIGFPE" raw divide FPE sigfpe stop=complete
check "SIGTRAP" raw trap TRAP 'sigtrap.*breakpoint' stop=complete
check "a call through a null pointer keeps its caller" reports null_call SEGV 'call through a null' null_call main
check "a corrupt heap" reports double_free ABRT 'double free' SIGABRT abort double_free main
check "a crash inside malloc" reports in_malloc SEGV _int_malloc\|libc.so corrupt_heap worker
check "a crash inside the loader" reports in_loader SEGV dlsym in_loader main
check "a crash under the loader's lock" reports in_plugin SEGV 'plugin_start.*plugin.c' dlopen in_plugin main
check "a crash in a thread that blocks all signals" raw masked_thread SEGV 'name=%57orker%201' stop=complete
check "a crash in a forked child" reports in_child 7 SIGSEGV null_write in_child
check "a crash with no descriptors or environment" raw closes_all SEGV null-pointer stop=complete
check "a crash with no descriptor or memory to spare" reports exhausted SEGV null_write main
check "the stacks of ended threads are freed" raw churn 0

before_main() {
	ends SEGV "$fastunwind" run --raw ./early && says 'n=0 .*plugin.so'
}
check "a crash in the constructor of a needed library" before_main

uncaught() {
	ends ABRT "$fastunwind" run ./throws && says 'sold out' SIGABRT main \
		'^Uncaught exception std::runtime_error: sold out$' '#0 +shop::order.*throws.cc:19' main
}
check "an uncaught C++ exception" uncaught

own_wrapper() {
	printf '%s\n' '#include <unistd.h>' 'extern "C" void __wrap___cxa_throw() { _exit(0); }' 'void fail() { throw 1; }' >wraps.cc &&
		$CXX -shared -fPIC -Wl,--wrap=__cxa_throw wraps.cc -o wraps.so &&
		$CXX -xc++ - -xnone "$PWD/wraps.so" -o wraps <<<'void fail(); int main() { fail(); return 1; }' &&
		"$fastunwind" run ./wraps
}
check "a library's own wrapper of throws still runs" own_wrapper

rethrown() {
	ends ABRT "$fastunwind" run --json -o thrown.json ./throws elsewhere && jq -e '
		def names: [.frames[].functions[].function // ""];
		(names | any(startswith("shop::order(")) | not) and .instruction == null and (.exception |
		.type == "std::runtime_error" and .message == "sold out" and (names[0] | startswith("shop::order(")))' thrown.json
}
check "the throw site of an exception from another thread" rethrown

# complains WAY MESSAGE
complains() {
	ends ABRT "$fastunwind" run --raw ./throws complain "$1" && says "^Uncaught exception shop::complaint$2\$" stop=complete &&
		[ "$(grep -c ' crash ' err)" = 1 ] && ! grep 'was here' err
}
check "the program's own what() gives the message, and has no effect" complains works ': a complaint that works'
for way in faults aborts hangs; do
	check "a what() that $way costs only the message" complains $way ''
done
check "a process that may not fork still dies of SIGABRT" complains confined ''

shortened() {
	ends ABRT "$fastunwind" run ./throws stock && says '^Uncaught exception int$' count_stock && ! grep -q allocator err &&
		ends ABRT "$fastunwind" run --full-names ./throws stock && says 'count_stock.*allocator'
}
check "long template names are shortened unless asked for" shortened

with_sanitizer() {
	echo 'int main(int count, char **words) { return *(volatile char *)words[count]; }' |
		"$1" -fsanitize=address -xc - -o checked &&
		ends 1 "$fastunwind" run ./checked && [ "$(head -n 1 err)" = AddressSanitizer:DEADLYSIGNAL ]
}
for compiler in gcc clang; do
	ASAN_OPTIONS=symbolize=0 check "AddressSanitizer keeps its handler: $compiler" with_sanitizer $compiler
done

together() {
	raw "$1" SEGV ' crash ' || return
	# Each report is whole, and none cuts through another.
	[[ $(cut -d' ' -f2,3 err | uniq | cut -d' ' -f2 | tr -d '\n') =~ ^(crash(frame|repeat)+end)+(crash(frame|repeat)*)*$ ]]
}
check "two threads crash at once" together two_threads
check "twenty threads crash at once" together many_threads

grandchildren() {
	ends 3 "$fastunwind" run --raw -- sh -c 'for i in $(seq 40); do ./victim null_write & done; wait; exit 3' &&
		[ "$(grep -c ' end .*stop=complete' err)" = 40 ]
}
check "forty executed children crash at once" grandchildren

sent() {
	ends ABRT "$fastunwind" run --raw -- sh -c 'sh -c "kill -ABRT $$"; while :; do :; done' &&
		says 'sent-by-another-process sender=[1-9]'
}
check "a signal from another process names its sender" sent

# handled WAY END [PATTERN]: the handler runs once, and there is one report or, without a pattern, none.
handled() {
	raw "$@" && [ "$(cat out)" = handled ] && [ "$(grep -c ' crash ' err)" = $(($# - 2)) ]
}
check "a handler that recovers" handled handler_recovers 0
check "a handler that exits" handled handler_exits 41
for way in handler_resets handler_raises handler_runs_once restores; do
	check "a handler that gives up leaves the first fault's report: $way" handled $way SEGV 'null-pointer address=0x10 '
done
check "a handler that returns into abort" handled handler_of_abort ABRT called-abort
check "a handler of stack overflows" handled handler_of_overflow SEGV stack-overflow
without_stack() {
	raw "$1" SEGV stack-overflow stop=complete && [ ! -s out ]
}
check "a stack overflow, when the handler has no alternate stack" without_stack handler_without_stack
check "the same in a thread" without_stack thread_handler_without_stack
check "such a handler runs on the thread's own stack, and can return" handled mends 0
check "the program sees only its own handlers" raw sees_own_handlers 0
check "a missing report is explained" raw ignores SEGV 'no report came'

if command -v node >/dev/null; then
	generated() {
		ulimit -t 10
		echo 'function sell() { process.abort(); } function open_shop() { sell(); } open_shop();' >shop.js
		ends ABRT "$fastunwind" run -o shop.txt node --perf-basic-prof --interpreted-frames-native-stack --no-logfile-per-isolate \
			--logfile=/dev/null shop.js >/dev/null
		rm -f "/tmp/perf-$(sed -n 's/.* of process \([0-9]*\).*/\1/p' shop.txt).map"
		mv shop.txt err && cat err && says ' sell|:.sell' open_shop ' _start'
	}
	check "a crash below JavaScript" generated
else
	missing "a crash below JavaScript" nodejs
fi

outlives() {
	mkfifo gate
	{
		"$fastunwind" run -- sh -c '(read -r _ <gate; exec ./victim null_write) &'
		echo >gate
	} 2>&1 | cat >err
	says '^fuw:1 .* crash ' stop=complete
}
check "a process that outlives run writes its raw report" outlives

without_key() {
	ends SEGV "$fastunwind" run -o keyed -- \
		bash -c 'FASTUNWIND_RUN=${FASTUNWIND_RUN:0:40}x${FASTUNWIND_RUN:41} exec ./victim null_write' && [ ! -s keyed ]
}
check "a report with the wrong key is dropped" without_key

colours() {
	env TERM=xterm "$@" script -qc "$(printf %q "$fastunwind") run ./victim illegal" /dev/null </dev/null >err
	grep -q SIGILL err && grep -c $'\033' err
}
no_colour() {
	[ "$(colours NO_COLOR=1)" = 0 ]
}
unset NO_COLOR
check "colour on a terminal" colours
check "NO_COLOR is honoured" no_colour

to_file() {
	echo '"earlier"' >reports
	ends ILL "$fastunwind" run --json -o reports ./victim illegal && [ ! -s err ] && [ "$(jq -s length reports)" = 2 ] &&
		grep -q '"illegal"' reports
}
check "JSON is appended to a file" to_file

in_company() {
	local shape='[paths | map(if type == "number" then 0 else . end)] | unique' stored=$top_srcdir/tests/fixtures/run-v1.json
	ends SEGV "$fastunwind" run --threads --json -o company.json ./victim in_company && jq -e '
		(.registers.rip // .registers.pc) == .frames[0].address and .instruction.address == .frames[0].address and
		([.other_stacks[].threads[]] | length) == 3 and .exception == null and
		all(.other_stacks[]; any(.frames[].functions[]; .function == "stand"))' company.json &&
		jq -e --slurpfile now <(cat company.json thrown.json) "(del(.registers) | $shape) - ([\$now[] | $shape] | add) == []" \
			"$stored" | { ! grep false; }
}
check "JSON has the registers and the other threads, and all that version 1 has" in_company
check "the other threads are grouped" bash -c '"$0" run --threads ./victim in_company 2>&1 | grep "threads with the same stack"' \
	"$fastunwind"

full_disk() {
	ends ILL "$fastunwind" run --raw -o /dev/full ./victim illegal && says 'cannot write to /dev/full' stop=complete
}
check "a report that its file cannot take goes to standard error" full_disk

core_is_kept() {
	gdb -nx -batch -iex 'set debuginfod enabled off' -iex 'set debug-file-directory /nonexistent' \
		-ex 'p $_siginfo._sifields._sigfault.si_addr' -ex 'bt 1' -ex 'info registers' -ex 'x/4xb $pc' \
		./victim core* >err 2>&1
	says ' 0x10$' "#0 .*poke.*victim.c:$fault_line" || return
	# The registers and the instruction of the report are those that gdb reads from the core.
	local name value
	while read -r name value; do
		says "^$name +$value " || return
	done < <(jq -r '.registers | del(.eflags, .pstate) | to_entries[] | "\(.key) \(.value)"' dumped.json)
	says "$(jq -r '.instruction.bytes[:11] | split(" ") | map("0x" + .) | join(".")' dumped.json)"
}
dump() {
	rm -f core*
	(ulimit -S -c unlimited && ends SEGV "$@" ./victim null_write) >/dev/null 2>&1
	compgen -G 'core*' >/dev/null
}
if ! command -v gdb >/dev/null; then
	missing "the core shows the fault" gdb
elif dump env; then
	dump "$fastunwind" run --json -o dumped.json
	check "the core shows the fault" core_is_kept
else
	skip "the core shows the fault" "this system writes no core files into the working folder"
fi
finish
