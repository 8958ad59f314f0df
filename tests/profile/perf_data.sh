#!/bin/bash
# `report` on what `perf record` wrote, held against `perf script`.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"
need perf python3
be ourselves
if [ "$access" = none ]; then
	skip "${0##*/}" "perf events are not allowed here"
	finish
fi
export HOME=$PWD
unset PERF_BUILDID_DIR
for name in split deep host reader; do program "$name"; done
program plugin first.so -shared -fPIC -DNAME=in_first
program plugin other.so -shared -fPIC -DNAME=in_other

# take ARGUMENT...: writes out.rec.
take() {
	rm -f out.rec
	perf record -q --no-bpf-event -e "${event:-cpu-clock:u}" -F 1000 -o out.rec "$@"
}

equals_perf() {
	{ perf script -i out.rec --no-inline -F pid,ip,dso,dsoff 2>/dev/null ||
		perf script -i out.rec --no-inline -F pid,ip,dso; } >script.txt &&
		"$fastunwind" report --format json -o out.json out.rec &&
		tail script.txt && python3 "$top_srcdir/tests/profile/compare_stacks.py" script.txt out.json
}

# After exec, perf still knows the earlier libc, and cannot unwind the new one if that lies higher. So it gets none.
processes_are_read() {
	program starter starter -static && take --call-graph dwarf -- ./starter ./split 5 ./host ./first.so ./other.so &&
		cp out.rec whole.data && equals_perf && samples_within 20 50 '^_start;.*;main;seventy' &&
		samples_within 30 90 '^_start;.*;main;run;in_first' && samples_within 30 90 '^_start;.*;main;run;in_other'
}
check "several processes, exec and dlopen: every sample is kept, with perf's stack" processes_are_read

every_format_works() {
	for format in text folded json pprof speedscope html; do
		"$fastunwind" report --format "$format" -o made whole.data && test -s made || return
	done
}
check "every format" every_format_works

# Folded stacks keep no times, unless a range asks for them.
halves_add_up() {
	local half range
	half=$(in_json '.elapsed_ns / 2e9' whole.data) || return
	for range in --to --from; do
		"$fastunwind" report --format folded "$range" "$half" whole.data | awk '{ sum += $NF } END { print sum }'
	done | jq -s -e --argjson all "$(in_json .totals.samples whole.data)" 'all(. > 0) and add == $all'
}
check "its samples have times" halves_add_up

same_as_whole() {
	"$fastunwind" report --format folded - >piped && test -s piped &&
		"$fastunwind" report --format folded whole.data | diff piped -
}
through_pipe() {
	# shellcheck disable=SC2002 # a pipe cannot seek
	cat whole.data | same_as_whole
}
check "a file that comes through a pipe" through_pipe

piped_form_is_read() {
	perf record -q --no-bpf-event -e cpu-clock:u -F 1000 --call-graph dwarf -o - -- ./split 5 | tee out.rec |
		"$fastunwind" report --format folded - | grep ';main;seventy' && equals_perf
}
check "the form that perf writes to a pipe" piped_form_is_read

compressed_is_read() {
	take -z --call-graph dwarf -- ./split 10 && equals_perf
}
check "a compressed file" compressed_is_read

chains_are_read() {
	program split framed -fno-omit-frame-pointer -O0 && take -g -- ./framed 10 && equals_perf &&
		samples_within 50 90 'main;seventy' && in_json 'any(.notes[]; contains("frame pointers"))'
}
check "perf record -g" chains_are_read

kernel_is_named() {
	event=cpu-clock take --call-graph dwarf -- ./reader && samples_within 150 260 ';main;reads;.*;[a-z_0-9]*sys_read;'
}
if grep -q '^[1-9a-f]' /proc/kallsyms; then
	check_with kernel "the kernel's frames" kernel_is_named
else
	skip "the kernel's frames" "its addresses are hidden"
fi

cache_is_used() {
	cp split rebuilt && take "$@" --call-graph dwarf -- ./rebuilt 5 && perf buildid-cache --add rebuilt && rm rebuilt &&
		cp host rebuilt && samples_within 20 50 '^_start;.*;main;seventy'
}
check "a program that was rebuilt is found in perf's cache" cache_is_used
check "also by the build ids in its mappings" cache_is_used --buildid-mmap

other_samples_complete() {
	take --call-graph dwarf -- ./deep 5 down && samples_within 70 130 '^_start;.*;first_caller;(descend;){6}at_first_bottom' &&
		take --call-graph dwarf,4096 -- ./deep 5 && samples_within 0 0 'first_caller;.*second|second_caller;.*first'
}
check "a cut stack is completed from other samples, and never from a joint that differs" other_samples_complete

# reads_part FILE WORD: a warning, and some of the samples.
reads_part() {
	"$fastunwind" report --format json "$1" 2>warning >part.json && grep "$1 is $2" warning &&
		jq -e --argjson all "$(in_json .totals.samples whole.data)" '.totals.samples | . > 20 and . <= $all' part.json
}
# patched OFFSET BYTES: a copy of the whole file.
patched() {
	cp whole.data patched.data && printf '%b' "$2" | dd of=patched.data bs=1 seek="$1" conv=notrunc status=none
}
head -c $(($(wc -c <whole.data) / 2)) whole.data >half.data
check "a cut file gives what is there, with a warning" reads_part half.data 'cut short'
unfinished_is_read() {
	patched 48 '\0\0\0\0\0\0\0\0' && head -c $(($(wc -c <whole.data) * 3 / 4)) patched.data >killed.data &&
		reads_part killed.data 'cut short'
}
check "so does the file of a perf that was killed" unfinished_is_read

# is_refused OFFSET BYTES WORDS
is_refused() {
	patched "$1" "$2" && ! "$fastunwind" report patched.data 2>refusal && grep "$3" refusal
}
check "another byte order is refused" is_refused 0 2ELIFREP big-endian
machine_offset=$(grep -abo "$(uname -m)" whole.data | cut -d: -f1 | while read -r at; do
	[ "$(od -An -tu4 -j $((at - 4)) -N4 whole.data)" -ne 64 ] || echo "$at"
done | tail -n 1)
check "another machine is refused by its name" is_refused "$machine_offset" 'riscv64\0' 'recorded on riscv64'
finish
