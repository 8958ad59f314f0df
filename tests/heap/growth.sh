#!/bin/bash
# What is live and what grew: snapshots, SIGTERM, the timeline, mappings, and the peak of several processes.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

subject growth growth.c

request() {
	echo >&7 && read -r <&8
}

stop_server() {
	exec 7>&-
	wait "$tool" && load heap.rec
}

snapshot() {
	load "$("$fastunwind" heap --snapshot "$server" "$@")"
}

# eventually COMMAND...
eventually() {
	local _
	for _ in {1..400}; do
		"$@" && return
		sleep 0.05
	done
	false
}

difference() {
	start_server -- ./growth serve && snapshot && has grow live 100 1000000 && has lose live 10 1000 &&
		request && request && snapshot && "$fastunwind" report --base heap.rec.1 -f folded heap.rec.2 >grown &&
		cat grown && grep -q 'grow 2000000$' grown && stop_server && has grow live 300 3000000
}
check "snapshots hold what is live, and their difference what grew" difference

in_every_format() {
	local format
	start_server -- ./growth serve && snapshot && request && snapshot && stop_server || return
	for format in text json folded speedscope html pprof; do
		"$fastunwind" report --base heap.rec.1 -f "$format" -o "grown.$format" heap.rec.2 || return
	done
	grep -F 1,000,000 grown.text && grep -q grow grown.html && equal "$(jq .totals.live_bytes grown.json)" 1001000 &&
		equal "$(jq '.profiles[.activeProfileIndex // 0].weights | add' grown.speedscope)" 1001000 &&
		gzip -dc <grown.pprof | grep -a inuse_space | grep -aq inuse_objects
}
check "in every format" in_every_format

searched() {
	start_server -- ./growth serve && snapshot --leaks && has lose leaked 10 1000 && has grow reachable 100 1000000 &&
		equal "$(total leaked)" "10 1000" && request && snapshot && has lose unscanned 20 2000 &&
		snapshot --leaks && equal "$(total leaked)" "20 2000" && stop_server && equal "$(total leaked)" "20 2000"
}
check "a snapshot finds the leaks of an idle program, which runs on" searched
THREADS=3 check "and of one whose threads sleep, poll and move blocks" searched
THREADS=2 check_with libjemalloc.so.2 "a snapshot's search" searched

sampled_search() {
	start_server --sample 4096 -- ./growth serve && snapshot --leaks && noted "without --sample" && stop_server && no_notes
}
check "a snapshot of samples says why it is not searched" sampled_search

has_three_snapshots() {
	latest=$(find . -regex './heap.rec.[0-9]+' | sort -V | sed -n 3p) && [ -n "$latest" ]
}

at_interval() {
	start_server --interval 0.1 --leaks -- ./growth serve && rm -f heap.rec.* && eventually has_three_snapshots &&
		load "$latest" && has lose leaked 10 1000 && stop_server
}
check "snapshots are taken at an interval" at_interval

asked_at_interval() {
	start_server -- ./growth serve || return
	"$fastunwind" heap --snapshot "$server" --interval 0.2 >paths 7>&- &
	eventually grep -q 'heap.rec.2$' paths && stop_server && wait $!
}
check "or asked for at one, until the program ends" asked_at_interval

terminated() {
	start_server -- ./growth "$1" && kill -TERM "$server" && exits 143 wait "$tool" && load heap.rec &&
		equal "$(total leaked) $(total unscanned)" "10 1000 0 0" && no_notes
}
check "a program that SIGTERM ends is searched" terminated serve
THREADS=3 check "also with threads" terminated serve
check "also inside realloc" terminated move
check "also when its own handler raises the signal again, and it never sees ours" terminated raise
check "an ignored SIGTERM stays ignored" trace -- env --ignore-signal=TERM ./growth ignore

has_no_leak() {
	load "$1" && jq -e '.totals | .leaked_blocks == 0 and .unscanned_blocks == 0' heap.json
}

busy() {
	local i
	start_server -- ./growth churn || return
	for ((i = 0; i < ${SNAPSHOTS:-6}; i++)); do
		has_no_leak "$("$fastunwind" heap --snapshot "$server" --leaks)" || return
	done
	kill -TERM "$server" && exits 143 wait "$tool" && has_no_leak heap.rec
}
check "a busy program has no false leak, wherever it is stopped" busy
THREADS=1 check "nor has one with threads" busy

timeline() {
	start_server -- ./growth serve && snapshot && request && snapshot && request && stop_server &&
		jq -e '. as $all | [.timeline[] | select(.live_bytes % 1001000 == 0 and .live_bytes > 0)]
			| ([.[].live_bytes] | unique == [1001000, 2002000, 3003000]) and all(.resident_bytes > 1000000)
			and (last.sites | max_by(.bytes) | .bytes == 3000000
				and ($all.frames[$all.sites[.site].frames[0]].symbols[-1].function == "grow"))' heap.json
}
check "the timeline has the live bytes, their owners and the resident size" timeline

short_lived() {
	trace "$@" -- ./growth short && has allocate_briefly short_lived 1000 10000 && has allocate_for_longer short_lived 0 0
}
check "a block is short-lived if it is freed before its thread's next allocation" short_lived
check "also when sampling" short_lived --sample 1

mappings() {
	trace --mmap --fail-on-leaks -- ./growth mappings && has map_mib live 2 $((7 << 20)) &&
		has map_mib allocated 2 $((11 << 20)) && has remap_mib live 1 $((4 << 20)) &&
		has allocate_large live 1 $((50 << 20)) && (($(jq .totals.live_bytes heap.json) < 62 << 20))
}
check "--mmap follows munmap of a part and mremap, and counts nothing twice" mappings
check_with libjemalloc.so.2 --mmap mappings
check_with libtcmalloc_minimal.so.4 --mmap mappings

random_mappings() {
	trace --mmap -- ./growth random-mappings >model &&
		equal "$(jq -r '.totals | "\(.live_bytes) \(.peak_bytes)"' heap.json)" "$(cat model)"
}
check "random mappings add up as in a model" random_mappings

resident() {
	start_server -- ./growth uses-mapping && snapshot && stop_server && noted "resident size .* --mmap" &&
		start_server --mmap -- ./growth uses-mapping && snapshot && stop_server && no_notes
}
check "a resident size far above what was traced gets a note" resident

peak() {
	trace -- ./growth "$1" && has hold peak "$2" "$3"
}
check "the peak of two processes is the most that both had at one time" peak overlapping 2 90000000
check "children that run in turn are not added up" peak in-turn 1 70000000
KILL=1 check "nor if a signal ends each" peak in-turn 1 70000000
EXEC=1 check "nor if each goes on to another program" peak in-turn 1 70000000
finish
