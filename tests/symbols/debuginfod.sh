#!/bin/bash
# Debug files from elfutils' debuginfod, which the test starts on loopback. No other server is ever named.
# shellcheck disable=SC2317 # the functions are called through `check`
# Older servers listen on every interface, so the test runs in a network namespace that has no other.
if [ "${1:-}" != isolated ] && unshare -rn ip link set lo up 2>/dev/null; then
	exec unshare -rn bash "$0" isolated
fi
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc gdb jq python3 debuginfod dwz script ip unshare
if ! grep -q 'define HAVE_ELFUTILS_DEBUGINFOD_H' "$top_builddir/config.h"; then
	missing debuginfod libdebuginfod-dev
	finish
fi
only_loopback=$(debuginfod --help | grep -o -- --listen-address | sed 's/$/=127.0.0.1/')
if [ "${1:-}" = isolated ]; then
	ip link set lo up
elif [ -z "$only_loopback" ]; then
	skip debuginfod "this server cannot be kept to loopback without a network namespace"
	finish
fi
unset "${!DEBUGINFOD_@}" http_proxy all_proxy ALL_PROXY
# libcurl and what it loads keep some memory for good.
export ASAN_OPTIONS=detect_leaks=0

mkdir served
sample app gcc
sample second gcc -Wl,--build-id=0x1234abcd
sample unknown gcc -Wl,--build-id=0x5678abcd
site=$(call_site app) id=$(build_id app)
build asker -O1 -g "$here/asker.c" -lfastunwind-symbols
for name in app second asker; do
	objcopy --only-keep-debug $name served/$name.debug
done
(cd served && dwz -m shared.debug -M /nowhere/shared.debug app.debug second.debug)
strip app second unknown asker
cp app asker served

port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
debuginfod ${only_loopback:+"$only_loopback"} -F -p "$port" -d index -c 1 -C2 -t 0 -g 0 served >server.log 2>&1 &
server=$!
trap 'kill -KILL $server 2>/dev/null; rm -rf "$scratch"' EXIT

has_scanned() {
	python3 - "$port" <<'END'
import http.client, re, sys, time
for _ in range(600):
    try:
        connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=10)
        connection.request("GET", "/metrics")
        if re.search(r'^scanned_files_total\{source="file"\} 6$', connection.getresponse().read().decode(), re.M):
            sys.exit(0)
    except OSError:
        pass
    time.sleep(0.05)
sys.exit(1)
END
}
if ! has_scanned; then
	check "the server starts" sh -c 'cat server.log; false'
	finish
fi

# served COMMAND...: with an empty cache.
served() {
	rm -rf client
	DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$scratch/client "$@"
}

not_asked() {
	[ "$(LD_DEBUG=files chain -e app "$site" 2>loaded)" = "null :null" ] && grep -q libelf loaded && ! grep debuginfod loaded
}
check "without DEBUGINFOD_URLS, the library is not even loaded" not_asked
check "a debug file and its dwz file" served resolves app "$site"

# frames BUILD PATH...: a raw trace for each.
frames() {
	while [ $# != 0 ]; do
		echo "fuw:1 1.1 frame n=0 pc=0x1000 flags=i offset=$site build=$1 module=$2"
		echo "fuw:1 1.1 end frames=1 stop=complete"
		shift 2
	done
}

gone() {
	frames "$1" /gone/app | chain 2>warnings | diff <(expected_chain) - && diff /dev/null warnings
}
check "a module that is gone" served gone "$id"
check "a module of which the server has only the debug file" served gone 1234abcd

unknown() {
	[ "$(chain -e unknown "$site" 2>&1)" = "null :null" ]
}
check "a build that the server does not know costs no warning" served unknown

on_terminal() {
	script -qec "'$fastunwind' symbolize -e app $site" /dev/null </dev/null >screen && cat -v screen &&
		grep -q 'fetching the debug file of app' screen && grep -q innermost screen
}
check "a terminal shows the progress" served on_terminal

crashing() {
	./asker crash 2>stack
	cat stack && grep -q '#1 ' stack && ! grep -q ' main ' stack && [ ! -e client ]
}
check "a process that prints its own stack does not ask" served crashing

# The command is another process than the one that crashes.
reported() {
	"$fastunwind" run -- ./asker 2>&1 | tee /dev/stderr | grep -q ' main at .*asker.c:'
}
sanitized || check "the report of its crash by \`run\` does" served reported
check "the library asks about another file" served eval "./asker app $site | grep -x innermost"

# The program is stripped and gone, so the server gives both its unwind data and its names.
from_core() {
	"$fastunwind" stack --core dumped >shown 2>warnings && cat shown warnings && grep -q ' main at .*asker.c:' shown &&
		grep -q ' _start ' shown && [ ! -s warnings ]
}

# One warning is of the server, and one of the program.
core_without_server() {
	"$fastunwind" stack --core dumped 2>warnings && cat warnings && [ "$(wc -l <warnings)" = 2 ] &&
		[ "$(grep -c 'no debug files are fetched' warnings)" = 1 ]
}

cp asker vanished
sanitized || gdb -batch -nx --readnever -ex run -ex 'gcore dumped' ./vanished >gdb.log 2>&1 </dev/null
rm vanished
sanitized || check "the program of a core" served from_core

# fails_once PATTERN
fails_once() {
	frames "$id" app 1234abcd second | symbolize 2>warnings | grep -c "+$site" | grep -x 2 &&
		warns_once "no debug files are fetched from http://127.0.0.1:$port: $1"
}
kill -STOP $server
DEBUGINFOD_TIMEOUT=1 check "a slow server costs one warning" served fails_once "it is too slow"
kill -CONT $server
check "it is asked again by the next command" eval "DEBUGINFOD_URLS=http://127.0.0.1:$port \
	DEBUGINFOD_CACHE_PATH=$scratch/client resolves app $site"

# Nothing listens on port 1.
one_of_two() {
	frames 5678abcd unknown "$id" app | DEBUGINFOD_URLS+=" http://127.0.0.1:1" chain 2>warnings | tail -n 3 |
		diff <(expected_chain) - && [ "$(wc -l <warnings)" -le 1 ]
}
check "a server that is down does not silence another" served one_of_two
kill -KILL $server
wait $server 2>/dev/null
trap 'rm -rf "$scratch"' EXIT
check "so does one that is down" served fails_once "Connection refused"
sanitized || check "also for a core" served core_without_server
finish
