#!/bin/bash
# The pprof output, as Go's own tool reads it.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"
need go objdump

# pprof RECORDING OPTION...: a complaint is a failure too. $base names a base.
pprof() {
	report --format pprof ${base:+--base "$base"} "$1" >profile.pb.gz &&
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

threads_are_labels() {
	pprof "$threads" -top -tagfocus=thread=worker-1 -sample_index=samples && holds 'accounting for 600,' <shown &&
		holds '20.0% of the CPU time is missing' <shown && holds 'File: app' <shown &&
		pprof "$threads" -top -tagfocus=tid=103 -sample_index=samples && holds 'accounting for 300,' <shown &&
		pprof "$threads" -top -tagfocus=state=waiting -sample_index=samples && holds 'accounting for 400,' <shown
}
check "pprof picks a thread by its name or id, and says what is missing" threads_are_labels

snapshot_is_in_use() {
	pprof "$late" -top -unit=B && holds 'Type: inuse_space' <shown && holds '1000000B 72.70% 72.70%' <shown &&
		pprof "$late" -top -inuse_objects && holds 'of 1012 total' <shown &&
		base=early.rec pprof "$late" -top -unit=B && holds '800000B' <shown && holds '-8000B' <shown && ! grep make_table shown
}
check "pprof opens a snapshot on inuse_space, and shows a difference" snapshot_is_in_use

cat >spin.c <<'END'
__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 1000000; i++); }
END
echo '#include <time.h>
void spin(void); int main(void) { while (clock() < CLOCKS_PER_SEC / 8) spin(); }' >main.c

# disassembles FLAG...: the samples must lie on the instructions of the loop, which a wrong mapping would miss.
disassembles() {
	$CC -O1 -g "$@" main.c -o app && "$fastunwind" profile -o app.rec -- ./app &&
		pprof app.rec -sample_index=samples '-disasm=\bspin\b' && cat shown &&
		test "$(awk '$1 ~ /^[0-9]+$/ && $3 ~ /^[0-9a-f]+:$/ { sum += $1 } END { print sum }' shown)" = \
			"$(report -f folded app.rec | awk '/;spin [0-9]+$/ { sum += $NF } END { print sum + 0 }')" &&
		pprof app.rec -top && holds 'File: app' <shown
}
check "pprof disassembles a position-independent program" disassembles -fPIE -pie spin.c
check "pprof disassembles a program with fixed addresses" disassembles -no-pie spin.c
if command -v ld.lld >/dev/null; then
	check "pprof disassembles what lld linked" disassembles -fuse-ld=lld spin.c
else
	missing "pprof disassembles what lld linked" lld
fi

# Not every `go tool pprof` can disassemble a library, so this does the sum that profile.proto asks for.
library_has_its_places() {
	local first size start offset address place
	$CC -O1 -g -shared -fPIC spin.c -o libspin.so && $CC -O1 main.c "$PWD/libspin.so" -o app &&
		"$fastunwind" profile -o app.rec -- ./app && pprof app.rec -raw || return
	first=$(objdump -F --disassemble=spin libspin.so | sed -n 's/.*<spin> (File Offset: \(.*\)):$/\1/p')
	size=0x$(nm -S libspin.so | awk '$4 == "spin" { print $2 }')
	IFS=/ read -r start _ offset < <(awk '$3 ~ /libspin.so$/ && $2 ~ /^0x/ { print $2 }' shown)
	awk '$3 ~ /^M=/ && $4 == "spin" { print $2 }' shown >addresses && test -s addresses || return
	while read -r address; do
		place=$((address - start + offset))
		((place >= first && place < first + size)) || return
	done <addresses
}
check "a library's addresses lead to its instructions in the file" library_has_its_places
finish
