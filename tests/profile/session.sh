#!/bin/bash
# What `profile` shares with `heap`: the command's streams and status, modules, tables, and recordings on request.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"
be stranger
program split
mkdir plugins
program plugin plugins/first.so -shared -fPIC -DNAME=in_first
program plugin plugins/other.so -shared -fPIC -DNAME=in_other
# shellcheck disable=SC2016 # the loader expands it
program host host -Wl,-rpath,'$ORIGIN/plugins'

streams_are_kept() {
	echo in | record -- sh -c 'cat; echo err >&2; exit 7' >output
	test $? = 7 && test "$(cat output)" = in && test "$(head -n 1 summary)" = err
}
check "the command keeps its streams and its status" streams_are_kept

default_name_is_used() {
	mkdir empty && cd empty && "$fastunwind" profile ls -A >../listing 2>../summary && test ! -s ../listing &&
		grep "next: fastunwind report $(echo fastunwind-profile-[0-9]*.rec)\$" ../summary
}
check "the recording is named after the process, and appears only at the end" default_name_is_used

survives() {
	record -- sh -c "./split 5; kill -$1 \$\$"
	test $? = $((128 + $(kill -l "$1"))) && samples_within 20 80 ';main;'
}
ulimit -c 0
check "a crash leaves a recording" survives SEGV
check "so does SIGKILL" survives KILL

plugins_are_named() {
	record -- ./host first.so other.so ./plugins/first.so && samples_within 80 160 ';main;run;in_first' &&
		samples_within 30 90 ';main;run;in_other'
}
check "dlopen searches the RPATH, and frames keep their names after dlclose" plugins_are_named

table_of() {
	echo "$XDG_CACHE_HOME/fastunwind/tables/$(readelf -n "$1" | awk '/Build ID/ { print $3 }').fuw"
}
tables_are_cached() {
	"$fastunwind" verify host "$(table_of host)" && "$fastunwind" verify plugins/other.so "$(table_of plugins/other.so)"
}
check "tables are compiled into the cache, also for libraries opened later" tables_are_cached

bare_plugin_is_whole() {
	program plugin plugins/bare.so -shared -fPIC -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables &&
		record -- ./host bare.so && samples_within 30 90 '^_start;.*;main;run;in_plugin'
}
if [ "$(uname -m)" = x86_64 ]; then
	check "such a table is used at once: a library without unwind data has whole stacks" bare_plugin_is_whole
fi

damaged_table_is_replaced() {
	echo rubbish >"$(table_of host)" && record -- ./host && tables_are_cached
}
check "a damaged table in the cache is made again" damaged_table_is_replaced

works_without_cache() {
	XDG_CACHE_HOME=/dev/null/cache record -- ./split 5 && says 'tables cannot be kept' && samples_within 20 80 ';main;'
}
check "without a cache folder it says so, and goes on" works_without_cache

deleted_program_is_named() {
	cp split doomed && record -- sh -c './doomed 5; rm doomed' && samples_within 10 70 ';main;seventy'
}
check "a program that is deleted after its run keeps its names" deleted_program_is_named

overwritten_program_is_named() {
	program split changed "$@" && record -- sh -c './changed 5; cat host >changed' && samples_within 10 70 ';main;seventy'
}
check "so does one that is overwritten" overwritten_program_is_named
check "also without a build id" overwritten_program_is_named -Wl,--build-id=none

interrupt_leaves_recording() {
	rm out.rec
	setsid -w env --default-signal=INT "$fastunwind" profile -o out.rec -- sh -c './split 5; kill -INT 0; sleep 60'
	samples_within 20 80 ';main;(seventy|thirty)' && in_json '.elapsed_ns < 60e9'
}
check "Ctrl-C, which reaches the whole process group, leaves a recording" interrupt_leaves_recording

many_processes_are_kept() {
	ulimit -n 128
	# shellcheck disable=SC2016 # for the inner shell
	record -- sh -c 'for i in $(seq 100); do (./split 0); done' &&
		in_json '[.processes[] | select(.command == "./split 0")] | length == 100'
}
check "a hundred processes fit in few descriptors" many_processes_are_kept

limited_process_is_sampled() {
	record -- sh -c 'ulimit -f 1000; ulimit -v 30000; ./split 5' && samples_within 20 80 ';main;'
}
check "a process with tight limits on files and memory is sampled" limited_process_is_sampled

server_can_be_asked() {
	mkfifo ready stop && exec 8<>ready 9<>stop
	# shellcheck disable=SC2016 # for the inner shell
	record -- sh -c './split 5; echo $$ >ready; read -r _ <stop; ./split 5' &
	local pid path
	read -r -t 60 pid <&8
	path=$("$fastunwind" profile --snapshot "$pid")
	echo >&9
	wait $! && test "$path" = "$(realpath out.rec.1)" && samples_within 60 140 ';main;' &&
		in_json '.totals.samples > 20 and .totals.samples < 80 and any(.notes[]; contains("still running"))' "$path"
}
check "a running command can be asked for its recording so far" server_can_be_asked

be user
rm ready stop
check "also under perf events" server_can_be_asked
check "under perf events too, frames keep their names after dlclose" plugins_are_named
check "and after their program is deleted" deleted_program_is_named
check "and a crash leaves a recording" survives SEGV
be stranger

# refuses STATUS WORDS ARGUMENT...
refuses() {
	rm -f out.rec
	record "${@:3}"
	test $? = "$1" && says "$2" && test ! -e out.rec && test ! -e ran
}
program split static -static 2>/dev/null
check "the preloaded sampler refuses a static program" refuses 1 'static' --sampler preload -- ./static
check "perf events that were asked for are not replaced" refuses 1 'perf_event_paranoid' --sampler events touch ran
check "a missing command is refused" refuses 127 'absent' -- ./absent
check "an output that cannot be written is refused before the run" refuses 1 'cannot write no/out.rec' -o no/out.rec touch ran
check "a rate out of range is refused" refuses 2 'from 1 to 10000' --rate 0 touch ran
check "a process that nobody records is refused" \
	bash -c "'$fastunwind' profile --snapshot $$ 2>&1 | grep 'is not being recorded'"
finish
