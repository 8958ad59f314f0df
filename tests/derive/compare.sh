#!/bin/bash
# `fastunwind verify --derive`: the analysis against compilers' CFI, and hand-written CFI against the analysis.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need gcc g++ clang aarch64-linux-gnu-gcc
if [[ $(gcc -dumpmachine) != x86_64* ]]; then
	skip "verify --derive" "needs compilers for x86-64"
	finish
fi

# The share of instructions with a rule, and of those that differ, with function starts and without.
meets_floors() {
	"$fastunwind" verify --derive "$1" | tail -n 2 | tee totals
	tr -d '(%),' <totals | awk '$6 >= 90 && $9 <= 0.1 { good++ } END { exit good != 2 }'
}

agrees_with() {
	"$@" -shared -fPIC -s -o compiled.so "$top_srcdir/tests/derive/compiled.c" &&
		"$fastunwind" verify --derive compiled.so && meets_floors compiled.so
}

# assemble LINE...: a library with that one function.
assemble() {
	printf '%s\n' '.globl f' '.type f, @function' 'f: .cfi_startproc' "$@" .cfi_endproc >f.s &&
		gcc -shared -nostdlib -Wl,-Ttext=0x1000 -o f.so f.s
}

# accepts PATTERN LINE...
accepts() {
	assemble "${@:2}" && "$fastunwind" verify --derive f.so >report && grep -E "$1" report
}

# faults PATTERN LINE...
faults() {
	assemble "${@:2}" || return
	"$fastunwind" verify --derive f.so >report
	[ $? -eq 1 ] && tr -d '\n' <report | grep -E "$1"
}

refuses_aarch64() {
	echo 'int f(int x) { return x; }' | aarch64-linux-gnu-gcc -xc -shared -o arm.so - || return
	! "$fastunwind" verify --derive arm.so 2>error && grep 'arm.so is not for x86-64' error
}

check "the C library, with its rules hidden" meets_floors "$(gcc -print-file-name=libc.so.6)"
check "the C++ library, with its rules hidden" meets_floors "$(g++ -print-file-name=libstdc++.so.6)"
check "gcc -O3" agrees_with gcc -O3
check "gcc -O1, with frame pointers" agrees_with gcc -O1 -fno-omit-frame-pointer
check "clang -O2" agrees_with clang -O2
check "CFI that takes another way to the same frame is accepted" accepts 'derived 4 .*different 0 ' \
	'mov %rsp, %rax' '.cfi_def_cfa_register %rax' 'push %rbx' 'pop %rbx' '.cfi_def_cfa_register %rsp' ret
check "a forgotten adjustment is found" faults '^0x1001-0x1002 in the function at 0x1000 +CFI: +cfa=rsp\+8.*code: cfa=rsp\+16' \
	'push %rbx' 'pop %rbx' ret
check "a forgotten saved rbp is found" faults '0x1003-0x1004 .*code: .*rbp=\[cfa-16\].*different 1 ' \
	'push %rbp' '.cfi_adjust_cfa_offset 8' 'xor %ebp, %ebp' 'pop %rbp' '.cfi_adjust_cfa_offset -8' ret
check "a variable frame described through rsp is found" faults 'CFI: +cfa=rsp\+16.*code: cfa=rbp\+16' \
	'push %rbp' '.cfi_adjust_cfa_offset 8' '.cfi_offset %rbp, -16' 'mov %rsp, %rbp' 'sub %rdi, %rsp' leave \
	'.cfi_def_cfa_offset 8' ret
check "an overwritten rbp is counted apart" accepts 'derived 1 .*different 0 .*rbp lost 1,' 'xor %ebp, %ebp' ret
check "a file for another machine is refused" refuses_aarch64
finish
