#!/bin/bash
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need clang perf

mkdir files
export HOME=$PWD
seed() {
	perf record -q -N --no-bpf-event -e cpu-clock:u -F 2000 "$@" -- sh -c 'ls / >/dev/null; exec true'
}
if ! seed --call-graph dwarf,64 -o files/copies; then
	skip "the perf.data reader survives the fuzzer" "perf events are not allowed here"
	finish
fi
seed -g -e task-clock:u -d -s -o files/chains
seed -z --call-graph dwarf,64 -o files/compressed
seed --call-graph dwarf,64 --buildid-mmap -o - >files/piped

sources=$top_srcdir/tools/sources
# Without optimisation it builds in half the time.
check "the perf.data reader survives the fuzzer" fuzz perf_data files -O0 "$sources"/{queue,proc/read}.c \
	"$sources"/perf/{decode,file,parser}.c "$sources"/convert/*.c "$top_srcdir"/tools/recording/recording.c \
	"$top_srcdir"/tools/common/{index,memory}.c "$top_srcdir/lib/core/base/hash.c" -lzstd
finish
