#!/bin/bash
# The pprof output, as Go's own tool reads it.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need go

# pprof RECORDING OPTION...: a complaint is a failure too.
pprof() {
	report --format pprof "$1" >profile.pb.gz &&
		HOME=$PWD go tool pprof "${@:2}" profile.pb.gz >shown 2>complaints && ! grep -v '^tagfocus:' complaints
}

times_are_right() {
	pprof "$cpu" -top && holds 'Type: cpu' <shown && holds 'Build ID: 0123456789abcdef' <shown &&
		holds '550ms 55.00% 55.00% 650ms 65.00% parse' <shown && holds '300ms 30.00% mix (inline)' <shown &&
		holds '150ms 15.00% libstripped.so+0x5000' <shown && holds 'this is a note' <shown
}
check "pprof shows a profile's times, inlined calls and build id" times_are_right

lines_are_right() {
	pprof "$cpu" -top -lines -tagfocus=pid=100 -sample_index=samples && holds '100 10.00% parse /src/app.c:21' <shown &&
		holds 'accounting for 950,' <shown
}
check "pprof shows lines, and picks a process by its tag" lines_are_right

leaks_are_right() {
	pprof "$heap" -top -unit=B -sample_index=leaked_bytes && holds '4096B 99.27% large_leak' <shown &&
		pprof "$heap" -top -sample_index=allocated_blocks && holds '1000 99.30% churn' <shown
}
check "pprof shows a heap's leaks and allocations" leaks_are_right

names_stay_text() {
	pprof hostile.rec -top && has_no_controls shown && holds "</script><script>document.title='broken'</script>" <shown &&
		holds 'left;right 7' <shown && holds 'red\x1b[31m' <shown
}
check "pprof shows hostile names as text" names_stay_text

large_is_whole() {
	"$synthesize" 3000 >large.rec && pprof large.rec -top -sample_index=samples -nodecount=1 && holds 'of 14991 total' <shown
}
check "pprof reads a profile of many buffers" large_is_whole
finish
