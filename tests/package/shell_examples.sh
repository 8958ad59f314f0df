#!/usr/bin/env bash
# Runs the shell commands in the EXAMPLES of each page, in a folder that holds the files and programs that they name.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
sanitized && { skip "${0##*/}" "a sanitizer's runtime must be the first library" && finish; }
need jq gcore perl make perf node java javac
here=$top_srcdir/tests/package
unset MAKEFLAGS MAKELEVEL
# perf keeps copies of programs under HOME.
export HOME=$scratch PATH=$scratch/bin:$PATH LIBRARY_PATH=$built_libs LD_LIBRARY_PATH=$built_libs

# stand_in NAME SCRIPT
stand_in() {
	printf '#!/bin/bash\n%s\n' "$2" | install -D /dev/stdin "bin/$1"
}

# Each notes its process's id, since its runtime leaves a map in /tmp.
make_scripts() {
	echo "require('fs').writeFileSync('../node.pid', '' + process.pid)" >app.js &&
		echo 'import java.nio.file.*; class App { public static void main(String[] none) throws Exception {
			Files.writeString(Path.of("../java.pid"), "" + ProcessHandle.current().pid()); } }' >App.java &&
		javac -J-XX:TieredStopAtLevel=1 App.java
}

remove_maps() {
	local noted
	for noted in "$scratch"/*.pid; do
		[ ! -s "$noted" ] || rm -f "/tmp/perf-$(<"$noted").map"
	done
}

prepare() {
	mkdir -p files/{root/bin,builds/1.4} && cd files && sed '1i #define _GNU_SOURCE' "$here/app.c" >app.c &&
		cc -g -O1 -c app.c -o main.o && cc -c -xc /dev/null -o work.o && cc main.o -o app && cp app tests && cp app server &&
		cc -static main.o -o root/bin/app && ln -s / image && touch input.txt &&
		printf 'all:\n\t%s\ncheck:\n\t./tests\n' "\$(CC) main.o -o made" >Makefile &&
		awk '/^\.Ed/ && inside { exit } inside; /^\.Sh EXAMPLES/ { seen = 1 } seen && /^\.Bd/ { inside = 1 }' \
			"$top_srcdir/man/fastunwind-derive.7" | sed 's/^\\&//' >f.s &&
		cp "$top_srcdir"/tests/fixtures/trace-v1.txt server.log &&
		make_scripts && "$fastunwind" profile -o app.rec -- ./app && "$fastunwind" heap -o heap.rec -- ./app &&
		cp app.rec before.rec && cp app.rec after.rec && gcore -o core "$server" && mv "core.$server" core
}

# Every process that an example names becomes our server, and times shrink. The example of --derive shows a fault.
as_runnable() {
	sed -E "s/(--pid|-p|stack( --[a-z-]+)*) [0-9]+\b/\1 $server/; s/--duration [0-9]+/--duration 0.3/; s/&\$/\& pause/" |
		sed -E 's/--from [0-9.]+/--from 0/; s/^(fastunwind verify --derive .*)/\1 || [ $? = 1 ]/'
}

# runs FILE: in a copy of the folder. Jobs that it leaves are ended.
runs() {
	cat "$1"
	rm -rf here && cp -a files here && cd here || return
	# shellcheck disable=SC2016 # the inner shell expands this
	timeout 60 bash -e -o pipefail -c 'pause() { /bin/sleep 1; }; trap "kill \$(jobs -p) 2>/dev/null || :; wait" EXIT; . "$0"' "../$1"
}

# Why a block cannot run here, if so.
obstacle() {
	case $1 in
	*sudo\ * | *sysctl\ *) echo "it changes the whole machine" ;;
	*perf\ record*) ! perf record -q -o probe.data true >/dev/null 2>&1 && echo "perf events are not allowed here" ;;
	*) return 1 ;;
	esac
}

cc -D_GNU_SOURCE -g "$here/app.c" -o server
./server &
server=$!
trap 'kill $server; remove_maps; rm -rf "$scratch"' EXIT
stand_in fastunwind "exec '$fastunwind' \"\$@\""
stand_in pidof "echo $server"
stand_in pgrep "echo $server"
stand_in sleep 'exec /bin/sleep 0.1'
# Building pprof takes Go a minute. tests/report holds our files against it.
# shellcheck disable=SC2016 # the script expands this
stand_in go 'gzip -t "${*: -1}"'
check "the examples' files are made" prepare

for page in "$top_srcdir"/man/*.[1-7]; do
	commands=${page##*/}.sh
	while IFS= read -r -d $'\f' block; do
		if [[ $block = *redis* ]]; then
			continue # tests/heap/redis.sh runs these, and looks at the results
		elif reason=$(obstacle "$block"); then
			skip "${page##*/}: ${block%%$'\n'*}" "$reason"
		else
			as_runnable <<<"$block" >>"$commands"
		fi
	done < <(awk -f "$here/shell_examples.awk" "$page" | awk 'BEGIN { RS = "" } { printf "%s\f", $0 }')
	[ ! -e "$commands" ] || check "${page##*/}" runs "$commands"
done
finish
