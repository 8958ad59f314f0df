#!/bin/bash
# The allocations of a report fail, one in each run. The report is then whole, or there is none and the message blames memory.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"

if sanitized; then
	skip "reports without memory" "a sanitizer has its own malloc"
	finish
fi
$CC -shared -fPIC -O1 "$top_srcdir/tests/report/starve.c" -o starve.so
echo leak:nothing >known
mkdir out

# survives STEP ARGUMENT...: tries every STEPth allocation.
survives() {
	local step=$1 at count said status refused=0
	shift
	STARVE_COUNT=count LD_PRELOAD=$PWD/starve.so "$fastunwind" report -o whole "$@" && count=$(<count) || return
	for ((at = 0; at < count; at += step)); do
		STARVE_AT=$at LD_PRELOAD=$PWD/starve.so "$fastunwind" report -o out/report "$@" 2>errors
		status=$?
		if [ "$status" = 0 ]; then
			cmp whole out/report && rm out/report && continue
		elif [ "$status" = 1 ] && read -r said <errors && [[ $said == *'memory'*'ulimit -v'* ]]; then
			refused=$((refused + 1))
			continue
		fi
		echo "allocation $at:" && cat errors && return 1
	done
	ls -A out && test -z "$(ls -A out)" && test "$refused" -gt 0
}
check "text, with a base, filters and suppressions" survives 2 --base early.rec --focus 'rem.*r' --suppressions known "$late"
for format in folded json pprof speedscope html; do
	check "$format" survives 7 -f $format "$threads"
done
finish
