#!/bin/bash
# Counts and verdicts, held against valgrind's memcheck.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/heap/common.sh
. "$top_srcdir/tests/heap/common.sh"
need valgrind sqlite3

# figure PATTERN: the blocks and bytes in those lines of memcheck's summary.
figure() {
	tr -d , <memcheck | awk -v pattern="$1" '$0 ~ pattern { bytes += $(NF - 4); blocks += $(NF - 1) }
		END { print blocks + 0, bytes + 0 }'
}

agrees() {
	valgrind --run-libc-freeres=no --run-cxx-freeres=no --undef-value-errors=no --read-inline-info=no \
		--log-file=memcheck "$@" >theirs </dev/null && cat memcheck && trace -- "$@" >ours </dev/null &&
		cmp theirs ours &&
		equal "$(total allocated)" "$(tr -d , <memcheck | awk '/total heap usage/ { print $5, $9 }')" &&
		equal "$(total leaked)" "$(figure '(definitely|indirectly) lost:')" &&
		equal "$(total indirect)" "$(figure 'indirectly lost:')" &&
		equal "$(total possible)" "$(figure 'possibly lost:')" &&
		equal "$(total reachable)" "$(figure 'still reachable:')"
}

subject blocks blocks.c
seq 1000 >numbers
check "a program with every kind of leak" agrees ./blocks verdicts
check "sqlite3" agrees sqlite3 :memory: "create table t(a primary key, b); with recursive n(i) as (select 1 union all
	select i + 1 from n where i < 2000) insert into t select i, printf('%x', i * i) from n; select max(b) from t;"
check "sort" agrees sort -r --parallel=1 -S 1M numbers
finish
