#!/bin/bash
# A stripped program is recorded, and named afterwards from a debug folder or from debuginfod on this machine.
# Older servers listen on every interface, so the test runs in a network namespace that has only loopback.
if [ "${1:-}" != isolated ] && unshare -rn ip link set lo up 2>/dev/null; then
	exec unshare -rn bash "$0" isolated
fi
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need objcopy
if sanitized; then
	skip "${0##*/}" "it records with heap, and a sanitizer's malloc must come before any preloaded one"
	finish
fi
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

blames_memory() {
	local at count said
	$CC -shared -fPIC -O1 "$top_srcdir/tests/report/starve.c" -o starve.so &&
		STARVE_COUNT=count LD_PRELOAD=$PWD/starve.so "$fastunwind" report -d debug app.rec >whole && count=$(<count) || return
	for ((at = 0; at < count; at += count / 60 + 1)); do
		STARVE_AT=$at LD_PRELOAD=$PWD/starve.so "$fastunwind" report -d debug app.rec >part 2>errors
		said=$(<errors)
		cmp -s whole part || [[ $said == *memory* && $said != *'debug folders'* ]] || { echo "allocation $at: $said" && return 1; }
	done
}
check "names that are lost for lack of memory are said to be" blames_memory

# Nothing else runs in this network namespace, so the port is free.
server_names_it() {
	local server tries
	ip link set lo up || return
	export DEBUGINFOD_CACHE_PATH=$PWD/fetched DEBUGINFOD_URLS=http://127.0.0.1:8002
	is_unnamed 2>errors && test "$(grep -c 'warning: no debug files are fetched' errors)" = 1 || return
	DEBUGINFOD_URLS='' debuginfod -d :memory: -p 8002 -F debug >server.log 2>&1 &
	server=$!
	# shellcheck disable=SC2064 # the variable is gone by then
	trap "kill $server" EXIT
	for ((tries = 0; tries < 100; tries++)); do
		sleep 0.2
		DEBUGINFOD_CACHE_PATH=$PWD/fetched$tries is_named --top 10 && return
	done
	cat server.log && false
}
name="debuginfod names it, and costs one warning while it is down"
if ! command -v debuginfod >/dev/null || ! grep -q 'define HAVE_ELFUTILS_DEBUGINFOD_H' "$top_builddir/config.h"; then
	missing "$name" "debuginfod and libdebuginfod-dev"
elif [ "${1:-}" != isolated ]; then
	skip "$name" "the server cannot be kept to loopback without a network namespace"
else
	check "$name" server_names_it
fi
finish
