#!/bin/bash
# Derived rows that single steps cannot reach, read from `fastunwind dump` at addresses that symbols and objdump give.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need gcc aarch64-linux-gnu-gcc aarch64-linux-gnu-objdump ld.lld nm
if [[ $(gcc -dumpmachine) != x86_64* ]]; then
	skip "derived rows" "needs compilers for x86-64"
	finish
fi

# rule_is ADDRESS RULE: in the file `rows`.
rule_is() {
	local range rule
	while read -r range rule; do
		[[ $range == '#' ]] || (($1 < 16#${range%-*} || $1 >= 16#${range#*-})) || break
	done <rows
	[ "${rule:-no rule}" = "$2" ] || { printf 'at %#x: %s, not %s\n' "$1" "${rule:-no rule}" "$2" && false; }
}

# labels_have FILE LABEL=RULE...
labels_have() {
	local file=$1 pair
	shift
	"$fastunwind" dump "$file" >rows || return
	for pair in "$@"; do
		rule_is "0x$(nm "$file" | awk -v name="${pair%%=*}" '$3 == name { print $1 }')" "${pair#*=}" || return
	done
}

leaf='cfa=rsp+8 ra=[cfa-8] derived' outermost='outermost frame derived'
gcc -nostdlib -static -o special "$top_srcdir/tests/derive/special.S"

library_entry_is_ordinary() {
	echo 'int puts(const char *); void first(void) { for (;;) puts(""); }' |
		gcc -xc -O2 -fPIC -fno-asynchronous-unwind-tables -shared -Wl,-e,first -o entry.so - &&
		labels_have entry.so "first=$leaf"
}

plt_is_one_row() {
	printf 'void f%d(void);\n' {1..50} >calls.c
	echo "void all(void) { $(printf 'f%d(); ' {1..50}) }" >>calls.c
	gcc -fPIC -shared -fuse-ld=lld -Wl,-z,lazy -o calls.so calls.c && "$fastunwind" dump calls.so >rows &&
		[ "$(grep -c 'cfa=rsp+8+(pc%16>=11?8:0) .*derived' rows)" -eq 1 ] && [ "$(wc -l <rows)" -lt 40 ]
}

# Every instruction of the PLT: the return address is in x30, and only the first entry pushes anything.
aarch64_plt_has_rules() {
	local address instruction height=0 count=0
	echo 'int puts(const char *); int main(void) { return puts(""); }' | aarch64-linux-gnu-gcc -xc -o arm - "$@" &&
		"$fastunwind" dump arm >rows || return
	while read -r address instruction; do
		rule_is "0x${address%:}" "cfa=sp+$height ra=x30 derived" || return
		[[ $instruction != stp* ]] || height=16
		[[ $instruction != br* ]] || height=0
		count=$((count + 1))
	done < <(aarch64-linux-gnu-objdump -d --no-show-raw-insn -j .plt arm | grep -E '^ +[0-9a-f]+:' | grep -v nop)
	[ "$count" -ge 16 ]
}

aarch64_entry_is_outermost() {
	printf '%s\n' '.globl _start' '_start: mov x29, #0' 'bl other' 'later: br x0' 'other: ret' nop 'restorer: mov x8, #139' \
		'svc #0' | aarch64-linux-gnu-gcc -xassembler -nostdlib -static -o arm-entry - &&
		labels_have arm-entry "_start=$outermost" "later=$outermost" "other=no rule" "restorer=signal frame derived"
}

same_without_section_headers() {
	cp special bare && printf '\0\0\0\0' | dd of=bare bs=1 seek=60 conv=notrunc status=none &&
		diff <("$fastunwind" dump special | grep -v '^#') <("$fastunwind" dump bare | grep -v '^#')
}

check "the entry point is outermost, and the function after it is not" labels_have special "_start=$outermost" \
	"after_first_call=$outermost" "start_in_c=$leaf"
check "clone's child is outermost, its parent is not, and what they share has no rule" labels_have special \
	"before_clone=$leaf" "parent_or_child=no rule" "child=$outermost" "parent=$leaf"
check "clone without a new stack is fork" labels_have special "after_fork=$leaf"
check "the signal trampoline, and the byte before it that its return address looks up" labels_have special \
	"before_restorer=signal frame derived" "restorer=signal frame derived"
check "an overwritten return address ends the rules" labels_have special "overwrites=$leaf" "overwritten=no rule"
check "a call that only reads the pc is a push" labels_have special "pc_pushed=${leaf/+8/+16}"
check "the stub that starts a fiber is outermost" labels_have special "starts_fiber=$outermost"
check "section headers are not needed" same_without_section_headers
check "a library's entry point is not outermost" library_entry_is_ordinary
check "a PLT without CFI takes one row" plt_is_one_row
check "AArch64: PLT stubs" aarch64_plt_has_rules
check "AArch64: PLT stubs with BTI and PAC" aarch64_plt_has_rules -no-pie -Wl,-z,force-bti,-z,pac-plt
check "AArch64: the entry point and the signal trampoline" aarch64_entry_is_outermost
finish
