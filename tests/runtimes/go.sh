#!/bin/bash
# Go's rules: against runtime.Callers, against Go's own .debug_frame, in samples, and in `stack`. The `go` on the PATH is
# used, so put another first to try its release.
# shellcheck source=tests/runtimes/common.sh
. "${top_srcdir:?}/tests/runtimes/common.sh"
need go gcc gcore
export GOCACHE=${GOCACHE:-$top_builddir/go-cache} GO111MODULE=off GOFLAGS='' GOTOOLCHAIN=local

build_with_c() {
	(cd "$here/go" && CC=gcc CGO_ENABLED=1 CGO_CFLAGS="-O2 -I$top_srcdir/lib/include" \
		CGO_LDFLAGS="-L$built_libs -Wl,-rpath,$built_libs -lfastunwind" go build "$@" -o "$scratch/mixed" .) &&
		"$fastunwind" compile --dir tables mixed
}

equals_callers() {
	build_with_c "$@" && FASTUNWIND_PATH=tables ./mixed
}

needs_the_table() {
	! ./mixed
}

# A few instructions around each switch of stacks have no rule.
samples_are_whole() {
	FASTUNWIND_PATH=tables ./mixed sample 2>&1 | tee ends &&
		awk '$2 ~ /^runtime\.(goexit|mstart|mcall|morestack|rt0_go|clone)$/ { whole += $1 } END { exit whole < 990 }' ends
}

verifies() {
	CGO_ENABLED=0 go build -o idle "$here/idle.go" && "$fastunwind" compile -o idle.fuw idle &&
		"$fastunwind" verify idle idle.fuw | tee verdict &&
		grep -E ': [0-9]{4,} rows in [0-9]+ functions checked, 0 differences; [0-9]+ rows held against .gopclntab' verdict
}

finds_false_row() {
	local address
	address=$(go tool nm idle | awk '$3 == "main.outer" { print $1 }')
	"$top_builddir/tests/tables/falsify" idle.fuw "$address" cfa >false.fuw && ! "$fastunwind" verify idle false.fuw >verdict &&
		grep "^0x$address: .*libdwarf reads" verdict && grep "^0x$address: .*gopclntab gives" verdict
}

# The program has said what runtime.Callers gives, which includes a call that was inlined.
is_whole() {
	stacks "$@" | tee seen && ! grep -v '^complete ' seen && ! grep 'runtime.mcall[^;]*;' seen && grep main.middle said &&
		"$fastunwind" stack --json "$@" | jq -r '.stacks[] | [.frames[].functions[].function] | ";" + join(";")' |
		grep -E "$(<said)\$"
}

shows_idle_program() {
	CGO_ENABLED=0 go build -ldflags='-s -w' -o stripped "$here/idle.go" && start ./stripped && eventually is_whole "$pid" &&
		gcore -o core "$pid" >/dev/null && is_whole --core "core.$pid"
}

if sanitized; then
	skip "captures in a program of Go and C" "a sanitizer's runtime must come first"
else
	check "captures equal runtime.Callers, also in callbacks and after a fault" equals_callers
	check "they do not without the table" needs_the_table
	check "the same, position-independent and stripped" equals_callers -buildmode=pie -ldflags='-s -w'
	check "samples reach a first frame" samples_are_whole
fi
check "verify holds the rows against .debug_frame and .gopclntab" verifies
check "verify finds a false row" finds_false_row
if may_trace; then
	check "stack shows a static, stripped program and its core" shows_idle_program
else
	skip "stack" "ptrace_scope forbids tracing"
fi
finish
