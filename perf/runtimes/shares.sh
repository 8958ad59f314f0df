#!/bin/bash
# Other runtimes, fibers and codecs: the share of samples whose stack is complete, in `profile` and in a capture with
# tables. PYTHON312 names a Python 3.12, which Debian 12 lacks. ONLY is a pattern for the names to run.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/../bench.sh"
PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
need go node java javac luajit g++ ffmpeg x264 x265 dav1d initdb
[ "$(uname -m)" = x86_64 ] || { echo "the floors are for x86-64" && finish; }
here=$top_srcdir/perf/runtimes workloads=$top_srcdir/perf/workloads
export REPORT=$scratch/report GOCACHE=${GOCACHE:-$scratch/go-cache} GO111MODULE=off
as=() input=/dev/null preload=$scratch/reach.so

# show NAME VALUE FLOOR, which may be "none".
show() {
	if [ "$3" = none ]; then note "$1" "$2"; else hold "$1" "$2" '>=' "$3"; fi
}

# profiled NAME FLOOR COMMAND...
profiled() {
	[[ $1 =~ ${ONLY:-.} ]] || return 0
	"$fastunwind" profile -o recording -- "${as[@]}" "${@:3}" >/dev/null 2>summary <"$input"
	show "$1: % in profile" "$(sed -nE 's/.*complete \(([0-9.]+)%.*/\1/p' summary)" "$2"
}

# both NAME FLOOR COMMAND...
both() {
	[[ $1 =~ ${ONLY:-.} ]] || return 0
	profiled "$@"
	: >"$REPORT"
	"$fastunwind" compile --deps --dir tables "$(command -v "$3")" >/dev/null 2>&1
	"${as[@]}" env FASTUNWIND_PATH="$scratch/tables" LD_PRELOAD="$preload" "${@:3}" >/dev/null 2>&1 <"$input"
	show "$1: % in a capture" "$(field complete "$REPORT")" "$2"
}

# A backend of its own, with no socket. Nearly all of its time goes into a compiled expression and what that calls.
# In the capture it is the drop-in that sees __register_frame.
postgres_with_jit() {
	local as=() input=query preload="$preload $built_libs/libfastunwind-compat.so"
	[[ $1 =~ ${ONLY:-.} ]] || return 0
	mkdir cluster && : >"$REPORT"
	if [ "$(id -u)" = 0 ]; then
		as=(setpriv --reuid=65534 --regid=65534 --clear-groups)
		chmod a+rx . && chown 65534 cluster "$REPORT"
	fi
	"${as[@]}" initdb -N cluster >/dev/null 2>&1 || exit 2
	echo 'select sum((a * b + 7) % 11 + length(a::text)) from generate_series(1, 3000) a, generate_series(1, 3000) b' >query
	both "$1" 99 postgres --single -D cluster -F -c jit_above_cost=0 postgres
}

build reach.so -fPIC -shared "$here/reach.c"
CGO_ENABLED=1 go build -ldflags=-linkmode=external -o go-cgo "$here/work.go" &&
	CGO_ENABLED=0 go build -ldflags='-s -w' -o go-static "$here/work.go" &&
	javac -d . "$here/Work.java" && $CXX -O2 -o fiber "$here/fiber.cc" -lboost_context &&
	ffmpeg -nostdin -v error -f lavfi -i testsrc2=d=2:s=640x360 -pix_fmt yuv420p video.y4m &&
	ffmpeg -nostdin -v error -i video.y4m -c:v libsvtav1 -preset 12 short.ivf 2>/dev/null &&
	ffmpeg -nostdin -v error -stream_loop 40 -i short.ivf -c copy video.ivf || exit 2

# Go runs no destructors, so reach.c cannot report. tests/runtimes/go.sh samples it from inside.
profiled "Go with cgo" 99 ./go-cgo
profiled "Go, static and stripped" 99 ./go-static
both node 97 node "$workloads/work.js"
both "Java with PreserveFramePointer" 97 java -XX:+PreserveFramePointer -cp . Work
both "Java with no flag" none java -cp . Work
both LuaJIT none luajit "$workloads/work.lua"
both "LuaJIT's interpreter" none luajit -joff "$workloads/work.lua"
both Boost.Context 99 ./fiber
both x264 99 x264 --quiet --threads 1 --preset slow -o /dev/null video.y4m
# Its frames are larger than a sample's copy of the stack, and it ends before its table is first compiled.
x265=(x265 --preset fast --pools none --frame-threads 1 -o /dev/null video.y4m)
profiled "x265, with an empty table cache" none "${x265[@]}"
both x265 99 "${x265[@]}"
both dav1d 99 dav1d --quiet --threads 1 --muxer null -i video.ivf -o /dev/null
postgres_with_jit "postgres with its JIT"
if command -v "${PYTHON312:=python3.12}" >/dev/null && "$PYTHON312" -V >/dev/null 2>&1; then
	both "Python 3.12 with -X perf" 99 "$PYTHON312" -X perf -S "$workloads/work.py"
else
	echo "Python 3.12 is not installed; set PYTHON312"
fi
hold "seconds to compile node's table" "$(seconds "$fastunwind" compile --force -o node.fuw "$(command -v node)")" '<=' 1
finish
