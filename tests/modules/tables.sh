#!/bin/bash
# Tables and versions: what was made for one build is never used with another.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
need_tracing
sources=$top_srcdir/tests/modules

# twin OUTPUT ROOM OPTION...: all twins have one build id and one layout, and differ in a frame's size.
twin() {
	gcc -O2 -D_GNU_SOURCE -Wl,--build-id=0x00112233445566778899 -DROOM="$2" "${@:3}" "$sources/host.c" "$sources/work.c" \
		-o "$1" -ldl
}

stack_is_whole() {
	launch "$1" plain "" wait && eventually all_are S && look "$pid" && kill "$pid" &&
		has_calls inner_step middle_step outer_step main
}

stack_shares_the_cache() {
	local table=$XDG_CACHE_HOME/fastunwind/tables/00112233445566778899.fuw before
	stack_is_whole ./bare-small && before=$(stat -c %i "$table") && stack_is_whole ./bare-small &&
		[ "$(stat -c %i "$table")" = "$before" ] && stack_is_whole ./bare-large && [ "$(stat -c %i "$table")" != "$before" ] &&
		XDG_CACHE_HOME=/dev/null/none stack_is_whole ./bare-small && [ ! -s warned ]
}

the_path_is_checked() {
	mkdir tables && "$fastunwind" compile --dir tables small && export FASTUNWIND_PATH=$PWD/tables &&
		stack_is_whole ./large || return
	sanitized && return
	export FASTUNWIND_DEBUG=1 SYMBOLS_LIBRARY=$built_libs/libfastunwind-symbols.so
	./small plain "" print 2>&1 | grep 'small: uses a table file' && ./large plain "" print >printed 2>&1 &&
		grep 'large: the table is stale' printed && grep -w main printed
}

# records_both TOOL JOB
records_both() {
	"$fastunwind" "$1" -o out.rec -- sh -c "./small plain '' $2 && ./large plain '' $2" &&
		"$fastunwind" report -f folded out.rec | tee folded && grep inner_step folded >steps &&
		! grep -v 'main;outer_step;middle_step;inner_step' steps
}

# The stand-in has all the names of ours, under the private version of another release.
releases_do_not_mix() {
	local ours=$built_libs/libfastunwind.so soname
	soname=$(objdump -p "$ours" | awk '$1 == "SONAME" { print $2 }')
	nm -D --defined-only "$ours" | awk '$2 == "T" { print $3 }' >names &&
		grep -q "@FASTUNWIND_PRIVATE_$("$fastunwind" --version | grep -oE '[0-9]+\.[0-9.]+' | head -n 1)\$" names &&
		mkdir other && sed 's/\(.*\)@@.*/void \1(void) {}/' names >other.c || return
	awk -F@@ '{ sub(/PRIVATE_.*/, "PRIVATE_0.9", $2); names[$2] = names[$2] $1 ";" }
		END { for (version in names) print version, "{", names[version], "};" }' names >other.map
	gcc -shared -fPIC other.c -Wl,--version-script=other.map,-soname,"$soname" -o "other/$soname" &&
		! LD_PRELOAD="$PWD/other/$soname $built_libs/libfastunwind-shadow.so" env true 2>refused &&
		grep 'FASTUNWIND_PRIVATE_.* not found' refused
}

twin small 200 && twin large 600
if [ "$(uname -m)" = x86_64 ]; then
	twin bare-small 200 -fno-asynchronous-unwind-tables && twin bare-large 600 -fno-asynchronous-unwind-tables
	check "stack keeps a table in the cache, for that code alone" stack_shares_the_cache
else
	skip "stack keeps a table in the cache" "rules are derived only for x86-64"
fi
check "a table on FASTUNWIND_PATH does not serve a twin" the_path_is_checked
if sanitized; then
	skip "twins under one tool" "a sanitizer's runtime must be loaded first"
else
	check "twins under heap" records_both heap allocate
	check "twins under profile" records_both profile spin
fi
check "libraries of two releases refuse to load together" releases_do_not_mix
finish
