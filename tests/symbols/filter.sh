#!/bin/bash
# `fastunwind symbolize` as a filter of logs and as a server of addresses.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc jq script
fixture=$top_srcdir/tests/fixtures/symbolize-v1

# These programs are built without a sanitizer, so its runtime comes in only through the library.
export ASAN_OPTIONS=verify_asan_link_order=0
mkdir "My Folder"
program="$PWD/My Folder/Logger"
build "$program" -O2 -g -fno-sanitize=all -rdynamic "$here/logger.c"
"$program" >raw.log 2>glibc.log

# has_frames MARK ARGUMENT...: the handler, the instruction that faulted and its caller, each at its line.
has_frames() {
	local mark=$1
	shift
	chain "$@" | grep logger.c | diff - <(
		echo "handler logger.c:$(line_of "$mark" logger.c)"
		echo "fault logger.c:$(line_of FAULT logger.c)"
		echo "main logger.c:$(line_of CALL logger.c)"
	)
}
check "a raw trace" has_frames CAPTURE raw.log
check "glibc's lines" has_frames BACKTRACE glibc.log

# commutes LOG SCRIPT: a logger's change gives the same, whether it is made before the filter or after it.
commutes() {
	sed "$2" "$1" | symbolize | cmp - <(symbolize "$1" | sed "$2")
}
for log in raw.log glibc.log; do
	check "$log with timestamps" commutes $log 's/^/2026-12-25T09:00:00.123Z [app] fuw: /'
	check "$log with CRLF" commutes $log 's/$/\r/'
done
check "upper case" cmp <(tr '[:lower:]' '[:upper:]' <raw.log | symbolize) <(symbolize raw.log)
check "carriage returns alone" cmp <(tr '\n' '\r' <raw.log | symbolize) <(symbolize raw.log)
check "no last newline" cmp <(head -c -1 raw.log | symbolize) <(symbolize raw.log)
check "the lines of backtrace_symbols(), which have a space" has_frames BACKTRACE <(sed 's/)\[/) [/' glibc.log)

fixed_address() {
	build fixed -O2 -g -fno-sanitize=all -no-pie "$here/logger.c" && PATH=$PWD:$PATH fixed 2>&1 >/dev/null |
		PATH=$PWD:$PATH has_frames BACKTRACE
}
check "glibc's lines of a program at a fixed address, run through PATH" fixed_address

stale_glibc_line() {
	grep handler glibc.log | sed 's/(handler/(gone/' >stale.log && symbolize stale.log 2>warnings | cmp - stale.log &&
		warns_once "has no gone"
}
check "a line of glibc's that does not fit the file is left alone" stale_glibc_line

passes() {
	{
		printf 'text\0with \xff bytes \033[1m\r\n\n[0x1234]\nvalue[0x10]\nf(x)[0x10]\nfuw: 1\nfuw:1 x\n'
		head -c 3000000 /dev/zero | tr '\0' x
		printf '\nno newline'
	} >other.log
	symbolize other.log 2>warnings | cmp - other.log && diff /dev/null warnings
}
check "other lines pass unchanged" passes

interleaved() {
	paste -d '\n' raw.log <(sed 's/^fuw:1 /&9/' raw.log) | sed '1a between' | symbolize |
		diff - <(symbolize raw.log && echo between && symbolize raw.log)
}
check "traces that are interleaved come out whole, in the order in which they began" interleaved

cut_short() {
	{ head -n 1 raw.log && echo after && cat raw.log; } | symbolize |
		diff - <(symbolize raw.log | head -n 1 && echo "  ... the trace was cut short" && echo after && symbolize raw.log)
}
check "a trace that was cut short says so" cut_short

check "unknown keys and kinds are ignored" \
	cmp <(sed 's/ frame / frame later=1 /; 1{p; s/ frame / later /}' raw.log | symbolize) <(symbolize raw.log)

left_alone() {
	local status=$1 line=$2
	symbolize <<<"$line" >output 2>warnings
	[ $? = "$status" ] && [ "$(cat output)" = "$line" ] && warns_once "standard input:1: $3"
}
check "a newer version is refused" left_alone 1 "fuw:2 anything" "this trace has version 2, which is newer"
check "a damaged line is kept" left_alone 0 "fuw:1 1.1 frame n=0 pc=0xzz" "this line of a trace is damaged"

check "JSON, version 1" diff "$fixture.json" <(symbolize --json "$fixture.txt" 2>/dev/null)
check "the stored JSON is JSON" jq -es 'length == 3 and all(.version == 1)' "$fixture.json"
check "a crash as text" diff - <(symbolize "$fixture.txt" 2>/dev/null) <<'END'
starting
SIGSEGV: stack overflow, at address 0x7ffc1b5feff8
Thread 813 "Worker" of process 812 (/opt/app):
  #0  js:render (generated code+0x8)
  #1  /nowhere/My app+0x1189
  #2  /nowhere/My app+0x1169 [frames before this one may be missing]
  ... 2 frames repeated 40,000 times
  ... 1,200 frames left out
  #81201 0x1234
  ... stopped (unknown-code): the last frame lies outside every module
done
END

folds() {
	local n=0 pc
	for pc in 9 $(yes 1 1 1 1 2 | head -n 300) 8; do echo "fuw:1 1.1 frame n=$((n++)) pc=0x$pc"; done | symbolize |
		sed -n '7,8p' | diff - <(printf '  ... 5 frames repeated 300 times\n  #1501 0x8\n')
}
check "recursion is folded" folds

stays_text() {
	local line='fuw:1 1.1 frame n=0 pc=0x1 offset=0x1 module=/%1b%5b2%4a%22%0a'
	! symbolize <<<"$line" 2>&1 | grep $'\033' &&
		symbolize --json <<<"$line" | jq -e '.frames[0].module == "/\u001b[2J\"\n"'
}
check "names stay text" stays_text

coloured() {
	TERM=xterm NO_COLOR=$1 script -qec "'$fastunwind' symbolize raw.log" /dev/null </dev/null | grep -c $'\033'
}
check "colour on a terminal" test "$(coloured '')" -gt 0
check "NO_COLOR" test "$(coloured 1)" = 0

sample app gcc
site=$(call_site app)
digits=${site#0x}
for typed in "$site" "$digits" "${site^^}" "0000$digits" " $site"$'\r' "[$site]," $'\xef\xbb\xbf'"$site" "+$site"; do
	check "the address $(printf %q "$typed")" resolves app <<<"$typed"
done
check "several addresses on a line" cmp <(symbolize -e app <<<"$site, 10") <(symbolize -e app "$site" 10)

wrong_address() {
	! symbolize -e app <<<"$1"$'\n10' >output 2>warnings && diff output <(printf '??\n0x10  app+0x10\n') &&
		warns_once "standard input:1: .* is not an address"
}
for typed in main 0x -5 "bad line" 1.5 0x10000000000000000; do
	check "$typed is no address, and the next line is answered" wrong_address "$typed"
done

# answers QUESTION PATTERN ARGUMENT...: while its input is still open.
answers() {
	local question=$1 pattern=$2 answer
	shift 2
	coproc symbolize "$@"
	for _ in 1 2; do
		echo "$question" >&"${COPROC[1]}"
		read -r -t 60 answer <&"${COPROC[0]}" && grep -- "$pattern" <<<"$answer" || return
	done
}
check "each address is answered at once" answers "$site" innermost --json -e app
check "a log is passed on at once" answers text text
check "an unfinished trace does not hold a log back for long" answers $'fuw:1 1.1 frame n=0 pc=0x1\ntext' '#0\|text'

refuses() {
	local pattern=$1
	shift
	! symbolize "$@" 2>warnings && warns_once "$pattern"
}
iconv -t UTF-16 raw.log >wide.log
check "a log in UTF-16" refuses "wide.log is in UTF-16" wide.log
check "a program in place of a log" refuses "give it with -e" app
check "a missing log" refuses "cannot open nowhere" nowhere
check "a missing folder" refuses "nowhere is not a folder" -d nowhere
finish
