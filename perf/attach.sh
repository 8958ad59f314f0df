#!/bin/bash
# The floors of `fastunwind profile --pid` and of `fastunwind report perf.data`, beside perf. It starts postgres and
# redis itself, on loopback, and a shell that runs a compiler. SERVERS, ROUNDS and LENGTH (seconds) make it shorter.
# SERVERS may also name nginx, which needs ab too.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
need jq perf python3 pgrep initdb pgbench redis-server redis-benchmark clang++ /usr/bin/time
unset "${!PG@}"
export HOME=$scratch
: "${SERVERS:=postgres redis compiler}" "${ROUNDS:=7}" "${LENGTH:=10}"
server=
trap '[ -z "$server" ] || { kill "$server"; wait; }; rm -rf "$scratch"' EXIT

free_port() {
	python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# await WORDS: no client starts until our own server has said that it holds the port.
await() {
	for _ in $(seq 200); do
		grep -qi "$1" server.log && return
		sleep 0.05
	done
	cat server.log >&2
	exit 2
}

# Each start_NAME sets `server`. Each load_NAME TENTHS does a fixed amount of work, of about that many tenths of a second.
start_postgres() {
	local as=()
	mkdir cluster
	if [ "$(id -u)" = 0 ]; then
		as=(setpriv --reuid=65534 --regid=65534 --clear-groups)
		chmod a+rx . && chown 65534 cluster
	fi
	port=$(free_port)
	"${as[@]}" initdb -N -A trust -U bench cluster >/dev/null || exit 2
	"${as[@]}" postgres -D cluster -h 127.0.0.1 -p "$port" -k '' -F >server.log 2>&1 &
	server=$!
	await 'ready to accept'
	pgbench -h 127.0.0.1 -p "$port" -U bench -i -q -s 2 postgres 2>/dev/null
}

load_postgres() {
	pgbench -h 127.0.0.1 -p "$port" -U bench -n -c 2 -t $(($1 * 300)) postgres
}

start_redis() {
	port=$(free_port)
	redis-server --bind 127.0.0.1 --port "$port" --save '' >server.log &
	server=$!
	await 'ready to accept'
}

load_redis() {
	redis-benchmark -h 127.0.0.1 -p "$port" -q -t set,get,lpush,lpop -r 10000 -P 4 -n $(($1 * 12000))
}

start_nginx() {
	need nginx ab
	port=$(free_port)
	mkdir -p www && seq 5000 >www/index.html && chmod a+rx . www
	cat >nginx.conf <<-END
		daemon off; worker_processes 2; pid nginx.pid; error_log stderr notice; events {}
		http {
			access_log off; gzip on; client_body_temp_path temp; fastcgi_temp_path temp;
			proxy_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
			server { listen 127.0.0.1:$port; root www; }
		}
	END
	nginx -e stderr -p "$PWD" -c nginx.conf 2>server.log &
	server=$!
	await 'start worker process [0-9]'
}

load_nginx() {
	ab -q -c 4 -n $(($1 * 200)) -H 'Accept-Encoding: gzip' "http://127.0.0.1:$port/"
}

# start_compiling OPTION...
start_compiling() {
	rm -f orders answers && mkfifo orders answers
	sh -c 'while read -r _; do clang++ -fintegrated-cc1 -S -o /dev/null "$@"; echo; done' sh "$@" <orders >answers &
	server=$!
	exec 8>orders 9<answers
}

start_compiler() {
	start_compiling -O2 "$top_srcdir/perf/workloads/work.cc"
}

load_compiler() {
	echo >&8 && read -r _ <&9
}

# The worst that we know of: within a sampling period, a new process's parser goes a megabyte deep and comes back.
note_nesting() {
	awk 'BEGIN {
		for (depth = 0; depth < 250; depth++) { left = left "(x * " depth " + "; right = right ")" }
		for (i = 0; i < 40; i++) print "long nested" i "(long x) { return " left i right "; }"
	}' | cat "$top_srcdir/perf/workloads/work.cc" - >nested.cc
	start_compiling -fsyntax-only nested.cc && with_ours && sleep 0.2 && load_for compiler 2 && end "$profiler"
	note "compiler on 250 nested parentheses: stacks complete, %" \
		"$("$fastunwind" report --format json ours.rec | jq '1e4 * .stops.complete / .totals.samples | floor / 100')"
}

# Each with_NAME starts a profiler, and sets `profiler`.
with_nothing() {
	env --default-signal=INT sleep 1000 &
	profiler=$!
}

with_ours() {
	env --default-signal=INT "$fastunwind" profile -o ours.rec --pid "$server" 2>summary &
	profiler=$!
}

# perf leaves out the children that are there already, unless they are named.
with_perf() {
	rm -f perf.data
	env --default-signal=INT perf record -q -o perf.data --no-bpf-event -e cpu-clock -F "${1:-1000}" --call-graph dwarf \
		-p "$({ echo "$server" && pgrep -P "$server"; } | paste -sd,)" "${@:2}" &
	profiler=$!
}

end() {
	kill -INT "$@"
	wait "$@"
}

# load_for NAME SECONDS
load_for() {
	local until=$((${EPOCHREALTIME/./} + $2 * 1000000))
	while ((${EPOCHREALTIME/./} < until)); do "load_$1" 2 >/dev/null; done
}

resident_kib() {
	awk '$1 == "VmRSS:" { print $2 }' "/proc/$1/status"
}

# Both profilers watch the same run. Their rates differ a little, so that neither keeps finding the other at work.
compare_profiles() {
	local ours early late samples
	with_ours && ours=$profiler && with_perf 997 && sleep 0.4
	load_for "$1" $((LENGTH / 10 + !(LENGTH / 10)))
	early=$(resident_kib "$ours")
	load_for "$1" $((LENGTH - LENGTH / 10))
	late=$(resident_kib "$ours")
	end "$ours" "$profiler"
	cat summary >&2
	"$fastunwind" report -o ours.json ours.rec
	samples=$(jq .totals.samples ours.json)
	hold "$1: stacks complete, %" "$(jq '1e4 * .stops.complete / .totals.samples | floor / 100' ours.json)" '>=' 99.5
	note "$1: stacks completed at a joint, %" "$(jq '1e4 * .joined / .totals.samples | round / 100' ours.json)"
	perf script -i perf.data -G -F ip,sym | cut -c 18- >symbols
	hold "$1: widest gap in the ten hottest functions, points" \
		"$(python3 "$top_srcdir/perf/profile/shares.py" symbols ours.json)" '<=' 3
	hold "$1: perf's file over our recording" "$(ratio "$(wc -c <perf.data)" "$(wc -c <ours.rec)")" '>=' 50
	hold "$1: our memory after ten times as long, less the samples" "$(ratio $((late - samples / 64)) "$early")" '<=' 1.25
	note "$1: our memory, MiB" $((late / 1024))
}

compare_reports() {
	local ours theirs
	ours=$(median_of 3 seconds /usr/bin/time -o peak -f %M "$fastunwind" report --format folded perf.data)
	theirs=$(median_of 3 seconds perf script -i perf.data --no-inline 2>/dev/null)
	hold "$1: perf script --no-inline over report perf.data" "$(ratio "$theirs" "$ours")" '>=' 3
	note "$1: that file, MiB" $(($(wc -c <perf.data) >> 20))
	note "$1: memory of the report, MiB" $(($(<peak) / 1024))
}

compare_throughput() {
	local round way
	for ((round = 0; round < ROUNDS; round++)); do
		for way in nothing ours perf; do
			"with_$way" 1000 -B -N && sleep 0.2 && "load_$1" 2 >/dev/null
			echo "$way $(seconds "load_$1" 8)"
			end "$profiler"
		done
	done >rounds
	note "$1: time for the same work, ours over none" "$(ratio "$(field ours rounds)" "$(field nothing rounds)")"
	note "$1: time for the same work, perf over none" "$(ratio "$(field perf rounds)" "$(field nothing rounds)")"
	hold "$1: time for the same work, ours over perf" "$(ratio "$(field ours rounds)" "$(field perf rounds)")" '<=' 1
}

for name in $SERVERS; do
	"start_$name"
	# The first run compiles tables.
	with_ours && sleep 0.2 && "load_$name" 2 >/dev/null && end "$profiler"
	((LENGTH == 0)) || { compare_profiles "$name" && compare_reports "$name"; }
	((ROUNDS == 0)) || compare_throughput "$name"
	kill "$server"
	wait "$server"
	server=
done
[[ $SERVERS != *compiler* ]] || ((LENGTH == 0)) || note_nesting
finish
