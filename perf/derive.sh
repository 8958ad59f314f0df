#!/bin/bash
# Rules from machine code: against the CFI of real modules, and at every instruction of real programs.
# shellcheck source=perf/bench.sh
. "$(dirname "$0")/bench.sh"
# shellcheck source=perf/workloads/programs.sh
. "$top_srcdir/perf/workloads/programs.sh"
need g++ python3 sqlite3 openssl factor
[ "$(uname -m)" = x86_64 ] || { echo "only x86-64 code is analysed" && finish; }
export STEPS=${STEPS:-150000} REPORT=$scratch/report

# total LINE NAME COLUMN: a number after that word, in the totals of `verify --derive`.
total() {
	grep "^ *$1 function starts" totals | tr -d '(%),' |
		awk -v name="$2" -v after="$3" '{ for (i = 1; i < NF; i++) if ($i == name) print $(i + after) }'
}

# wrong WORKLOAD [NAME=VALUE...]: nothing when the program crashed.
wrong() {
	: >"$REPORT"
	run_workload "$1" env LD_PRELOAD="$scratch/every_instruction.so" "${@:2}" && field wrong "$REPORT"
}

for module in "$(g++ -print-file-name=libc.so.6)" "$(g++ -print-file-name=libstdc++.so.6)" \
	"$(g++ -print-file-name=libcrypto.so.3)" "$(program_of python)"; do
	name=${module##*/}
	"$fastunwind" verify --derive "$module" >totals
	hold "$name: % of instructions with a rule" "$(total with derived 2)" '>=' 90
	hold "$name: % of those that differ" "$(total with different 2)" '<=' 0.1
	note "$name: % with a rule, without function starts" "$(total without derived 2)"
	note "$name: instructions where rbp is lost" "$(total with lost 1)"
	note "$name: instructions unchecked" "$(total with unchecked 1)"
done

build every_instruction.so -fPIC -shared "$top_srcdir/perf/every_instruction.c"
for workload in sqlite cc1plus openssl factor; do
	glibc=$(wrong $workload GLIBC=1)
	note "$workload, glibc: wrong in $STEPS steps" "$glibc"
	compile_tables $workload || exit 2
	if [ $workload = factor ]; then
		note "$workload, no tables: wrong" "$(wrong $workload)"
		allowed=$((STEPS / 200))
	else
		hold "$workload, no tables: wrong" "$(wrong $workload)" '<=' $((glibc + 20))
		allowed=0
	fi
	hold "$workload, tables: wrong" "$(wrong $workload FASTUNWIND_PATH="$scratch/tables")" '<=' $allowed
done
finish
