#!/bin/bash
# A stripped program is recorded, and named afterwards from a debug folder or from debuginfod on this machine.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need objcopy jq
unset DEBUGINFOD_URLS

cat >app.c <<'END'
#include <stdlib.h>
void *volatile kept;
static inline __attribute__((always_inline)) void inlined(void) { kept = malloc(SIZE); }
static __attribute__((noinline)) void hidden(void) { inlined(); kept = 0; }
int main(void) { hidden(); return 0; }
END
mkdir debug other
$CC -O1 -g -DSIZE=4321 -rdynamic -Wl,--build-id app.c -o app && objcopy --only-keep-debug app debug/app.debug && strip app
$CC -O1 -g -DSIZE=1234 -rdynamic -Wl,--build-id app.c -o other/app
"$fastunwind" heap -o app.rec -- ./app 2>heap.log
rm app

is_named() {
	report -f folded "$@" app.rec | holds 'main;hidden;inlined 4321' && report "$@" app.rec | holds 'app.c:5'
}

is_unnamed() {
	report -f folded "$@" app.rec | grep -E 'main;app\+0x[0-9a-f]+ 4321'
}

other_build_is_refused() {
	is_unnamed -d other 2>errors && holds 'the debug folders add no names' <errors
}
check "a stripped function has no name at first" is_unnamed
check "a debug folder gives it one, and lines to those that had only a name" is_named -d debug
check "another build names nothing" other_build_is_refused

is_named_by_server() {
	local port server tries
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	debuginfod -d :memory: -p "$port" -F debug >server.log 2>&1 &
	server=$!
	# shellcheck disable=SC2064 # the variable is gone by then
	trap "kill $server" EXIT
	for ((tries = 0; tries < 100; tries++)); do
		sleep 0.2
		DEBUGINFOD_CACHE_PATH=$PWD/fetched$tries DEBUGINFOD_URLS=http://127.0.0.1:$port is_named --top 10 && return
	done
	cat server.log && false
}
if command -v debuginfod >/dev/null && command -v python3 >/dev/null; then
	check "so does debuginfod" is_named_by_server
else
	missing "so does debuginfod" "debuginfod and python3"
fi
finish
