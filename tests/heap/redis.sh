#!/bin/bash
# Runs the manual's walk-through on a real redis, which listens on a socket in the scratch folder.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"
need redis-server redis-cli redis-benchmark

mkdir bin
ln -s "$fastunwind" bin/fastunwind
awk '/^\.Ss/ { inside = /Why redis grows/ } /^\.Ed/ { block = 0 } inside && block && sub(/^\$ /, "") { print; more = /\\e$/; next }
	more { print; more = /\\e$/ } /^\.Bd/ { block = 1 }' "$top_srcdir/man/fastunwind-heap.1" | sed 's/\\e$/\\/' >example

walk_through() {
	cat example
	# shellcheck disable=SC2016 # the inner shell expands this
	PATH=$scratch/bin:$PATH timeout 100 bash -e -c 'trap "kill \$(jobs -p) 2>/dev/null || :; wait" EXIT; . ./example' >shown
	local status=$?
	cat shown
	return "$status"
}
check "the commands run" walk_through

# Debian strips redis of its static functions' names, but not of these.
finds_growth() {
	grep -m 1 -A 14 '^  +' shown | grep -E 'pushGenericCommand|listTypePush|quicklistPush' &&
		"$fastunwind" report --base redis.rec.1 --format json redis.rec.2 >heap.json &&
		jq -e '.totals.live_bytes | . > 10000000 and . < 13000000' heap.json
}
check "the report opens with the list that grew, and the total is its size" finds_growth

finds_no_leak() {
	load redis.rec.2 && equal "$(total unscanned)" "0 0" && jq -e '.totals | .leaked_bytes < 1000' heap.json
}
check "the second snapshot is searched, and the growth is no leak" finds_no_leak
finish
