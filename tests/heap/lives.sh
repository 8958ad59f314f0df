#!/bin/bash
# However a program runs and ends, it leaves a recording with the right figures.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"

mkdir plugins
subject lives lives.c -Wl,-rpath,"$scratch/plugins"
subject plugins/libfirst.so plugin.c -shared -fPIC
subject plugins/libsecond.so plugin.c -shared -fPIC -DNAME=in_other
subject plugins/liboperators.so operators.cc -shared -fPIC

threads() {
	trace -- ./lives threads && has hold allocated 20000 2000000 && has hold peak 20000 2000000 &&
		has hold reachable 0 0 && has lose leaked 40 280 && equal "$(total leaked) $(total possible)" "40 280 0 0"
}
check "threads free each other's blocks, and their dead stacks hide no leak" threads

running() {
	trace -- ./lives running && has hold_asleep reachable 1 64 && equal "$(total leaked)" "1 7"
}
check "threads that still run at exit keep their blocks" running

if [ "$(uname -m)" = x86_64 ]; then
	check "the search does not end a thread's epoll_wait" trace -- ./lives waits
else
	skip "the search does not end a thread's epoll_wait" "the kernel offers no way to restart it here"
fi

main_ends() {
	trace -- ./lives main-ends && has lose leaked 1 7
}
check "the main thread may end first" main_ends

forks() {
	trace -- ./lives fork && has lose leaked 2 14 && has lose_in_child leaked 2 2000 &&
		has hold allocated 500 50000 && has hold reachable 500 50000 &&
		equal "$(jq '.processes | length' heap.json)" 3
}
check "a child answers for its own blocks only" forks

execs() {
	exits 3 trace -- ./lives exec && has hold unscanned 500 50000 && has hold reachable 500 50000 &&
		has lose leaked 1 7
}
check "exec keeps both programs' figures, and _exit is searched" execs

crash() {
	exits 139 trace -- ./lives crash && has hold unscanned 500 50000
}
check "a crash leaves a recording" crash

killed() {
	start_server -- ./lives serve && kill -KILL "$server" && exits 137 wait "$tool" && load heap.rec && has hold unscanned 500 50000
}
check "SIGKILL leaves a recording" killed

interrupted() {
	start_server -- ./lives serve && kill -INT -- "-$tool" && exits 130 wait "$tool" && load heap.rec && has hold unscanned 500 50000
}
check "Ctrl-C leaves a recording" interrupted

snapshot() {
	start_server -- ./lives serve && load "$("$fastunwind" heap --snapshot "$server")" && has hold unscanned 500 50000 &&
		echo >&7 && wait "$tool" && load heap.rec && has hold reachable 1000 100000
}
check "a running server can be asked for a recording" snapshot

plugins() {
	local id
	trace -- ./lives plugins && has in_first allocated 3 30 && has in_other allocated 3 30 &&
		id=$(jq -r '.modules[] | select(.path | endswith("libsecond.so")).build_id' heap.json) &&
		find "$XDG_CACHE_HOME" -name "$id.fuw" | grep .
}
check "dlopen searches the RPATH, gets a table, and frames keep their names after dlclose" plugins

cxx_plugin() {
	trace -- ./lives c++ && has use_each_form allocated 12 2047 && has lose leaked 3 120
}
check "a C program can open a C++ library" cxx_plugin
finish
