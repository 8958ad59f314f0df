#!/bin/bash
# `fastunwind stack --core FILE`, and libFuzzer on what reads a core.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need gcore aarch64-linux-gnu-gcc qemu-aarch64 clang /usr/bin/time

# dump NAME COMMAND...: has the kernel write the core NAME.
dump() {
	(ulimit -Sc unlimited && "${@:2}" >said; true) 2>/dev/null
	mv core* "$1"
}

reads_gcore() {
	launch_still ./subject mixed && gcore -o gcore "$pid" && look --core "gcore.$pid" && is_true && [ ! -s warned ] &&
		holds ".pid == $pid and .crash == null and (.cut_short | not)" && has_calls stand worker &&
		truncate -s 100000 "gcore.$pid" && refuses 1 'cut short' --core "gcore.$pid"
}

# crashes HOW SIGNAL CAUSE
crashes() {
	dump "$1" ./subject crash "$1" && look --core "$1" && is_true && [ ! -s warned ] &&
		holds ".crash.signal == \"$2\" and .crash.cause == \"$3\" and (.program | endswith(\"/subject\"))" &&
		holds '.stacks[0] | .stop == "complete" and any(.frames[].functions[]; .function // "" | startswith("crash"))'
}

text_and_raw_agree() {
	local line='SIGSEGV: null pointer dereference, at address 0x8'
	"$fastunwind" stack --names-only --core fault | sed -n 3p | grep -x "$line" &&
		"$fastunwind" stack --raw --core fault | "$fastunwind" symbolize --names-only | sed -n 1p | grep -x "$line"
}

# Each cut gives a prefix of each stack, or a refusal.
cut_anywhere() {
	local size lines='.stacks[] | "\(.threads[].tid) \([.frames[].address] | join(" "))"' read=0
	look --core fault && jq -r "$lines" seen >whole && cp fault short || return
	for size in $(($(stat -c %s fault) - 1)) 1500000 700000 300000 100000 30000 9000 5000 3000 100 10; do
		truncate -s "<$size" short
		if look --core short; then
			grep 'warning.*cut short' warned && holds .cut_short || return
			jq -r "$lines" seen | while read -r stack; do grep -q "^$stack" whole || exit; done || return
			read=$((read + 1))
		else
			refuses 1 'cut short' --core short || return
		fi
	done
	((read >= 6))
}

from_elsewhere() {
	local library
	mkdir away && cp subject away && dump moved away/subject crash fault || return
	for library in $(ldd subject | grep -o '/[^ ]*' | xargs realpath) "$PWD/away/subject"; do
		mkdir -p "root$(dirname "$(realpath "$library")")" && cp "$library" "root$(realpath "$library")"
	done
	cp /bin/true away/subject && look --core moved && [ "$(grep -c 'subject is another build.*--sysroot' warned)" = 1 ] &&
		[ "$(wc -l <warned)" = 1 ] && holds '.stacks[0] | .stop == "no-rule" and [.frames[].functions[].function] == [null]' &&
		rm away/subject && look --core moved && grep 'was not found' warned &&
		look --core moved --sysroot root && is_true && has_calls stand worker && [ ! -s warned ] &&
		look --core moved --debug-dir . && is_true && has_calls stand worker && [ ! -s warned ]
}

# qemu writes the guest's core, without a list of files. The program does nothing but fault.
reads_aarch64() {
	echo 'void _start(void) { *(volatile int *)8 = 1; }' | aarch64-linux-gnu-gcc -O1 -static -nostdlib -xc - -o arm &&
		(ulimit -Sc 20000 && qemu-aarch64 -s 65536 ./arm; rm -f core*) 2>/dev/null &&
		look --core qemu_arm_*.core && grep 'no list of files' warned && holds '.crash.signal == "sigsegv"' &&
		(($(jq -r '.stacks[0].frames[0].address' seen) == 0x$(nm arm | awk '$3 == "_start" { print $1 }') + 8))
}

memory_is_flat() {
	peak() { /usr/bin/time -o peak -f %M "$fastunwind" stack --raw --core "$1" >printed && cat peak; }
	dump large ./subject large && (($(stat -c %s large) > 1 << 30)) && (($(peak large) < $(peak abort) + 2048))
}

refuses_other_files() {
	: >empty && gzip <subject >packed && mkfifo pipe &&
		refuses 1 'cannot open' --core absent && refuses 1 'is empty' --core empty && refuses 1 unpack --core packed &&
		refuses 1 'not a core' --core subject && refuses 1 'not a regular file' --core pipe &&
		refuses 1 'not a regular file' --core .
}

if [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" -gt $((EUID ? 1 : 2)) ]; then
	skip "a core by gcore" "ptrace_scope forbids tracing"
else
	check "a core by gcore" reads_gcore
fi
check "files that are no cores" refuses_other_files
mkdir seeds
if [[ $(</proc/sys/kernel/core_pattern) =~ ^core[^/]*$ && $(ulimit -Hc) = unlimited ]]; then
	check "the kernel's core of a fault, crashed thread first" crashes fault sigsegv null-pointer-dereference
	check "of abort()" crashes abort sigabrt raised-by-the-program
	check "of a stack overflow" crashes overflow sigsegv stack-overflow
	check "text and raw output name the crash" text_and_raw_agree
	check "a core that is cut short" cut_anywhere
	check "build ids are checked; --sysroot and --debug-dir lead to the files" from_elsewhere
	check "memory does not grow with the core" memory_is_flat
	check "the registers in an AArch64 core" reads_aarch64
	dump seed ./subject crash fault && head -c 65536 seed >seeds/kernel
else
	skip "the kernel's cores" "core_pattern or the hard limit keeps them out of the working folder"
fi
check "fuzzing" fuzz core seeds "$top_srcdir"/tools/target/{core_file,layout,mappings,registers}.c \
	"$top_srcdir"/tools/common/{memory,message,text}.c "$top_srcdir"/lib/core/image/image.c \
	"$top_srcdir"/lib/core/{base/hash,cfi/index,cfi/entry}.c
finish
