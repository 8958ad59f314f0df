#!/bin/bash
# `fastunwind stack --core FILE`, and libFuzzer on what reads a core.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need gcore aarch64-linux-gnu-gcc qemu-aarch64 clang /usr/bin/time zstd xz python3
subject_as subject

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
	cp /bin/true away/subject && look --core moved && [ "$(grep -c 'subject is another build.*--exe' warned)" = 1 ] &&
		[ "$(wc -l <warned)" = 1 ] && holds '.stacks[0] | .stop == "no-rule" and [.frames[].functions[].function] == [null]' &&
		rm away/subject && look --core moved && grep 'was not found' warned &&
		look --core moved --sysroot root && is_true && has_calls stand worker && [ ! -s warned ] &&
		look --core moved --debug-dir . && is_true && has_calls stand worker && [ ! -s warned ]
}

# same_as_plain ARGUMENT...
same_as_plain() {
	look "$@" && [ ! -s warned ] && jq .stacks seen | cmp - plain
}

reads_packed_cores() {
	look --core fault && jq .stacks seen >plain && zstd -q -1 fault && gzip -k -1 fault && xz -k -0 fault &&
		same_as_plain --core fault.zst && same_as_plain --core fault.gz && same_as_plain --core fault.xz &&
		same_as_plain --core <(cat fault) && same_as_plain --core - <fault && same_as_plain --core - < <(cat fault.zst) &&
		truncate -s -2000 fault.gz && look --core fault.gz && grep 'warning: fault.gz is cut short' warned &&
		holds .cut_short && TMPDIR=absent refuses 1 TMPDIR --core fault.xz
}

takes_the_program() {
	cp subject vanished && dump lone ./vanished crash fault && mv vanished elsewhere && look --core lone --exe elsewhere &&
		is_true && has_calls stand worker && [ ! -s warned ] && refuses 1 'not the program' --core lone --exe /bin/true &&
		refuses 1 'cannot use absent' --core lone --exe absent && refuses 2 'needs --core' --exe elsewhere 1
}

# Without bit 4 of the filter, a core shows no build id.
lacks_first_pages() {
	cp subject rebuilt && dump bare bash -c 'echo 3 >/proc/self/coredump_filter && exec ./rebuilt crash fault' &&
		look --core bare && is_true && has_calls stand worker && [ ! -s warned ] || return
	subject_as rebuilt -O1 && look --core bare && [ "$(grep -c 'rebuilt is another build' warned)" = 1 ] &&
		holds '.stacks[0] | .stop == "no-rule" and [.frames[].functions[].function] == [null]' &&
		refuses 1 'not the program' --core bare --exe rebuilt && look --core bare --exe subject && is_true
}

# edit_file_list CORE HOW: reverses the list of files, or hides it.
edit_file_list() {
	python3 - "$@" <<-'END'
		import struct, sys
		core = open(sys.argv[1], 'r+b')
		head = core.read(1 << 16)
		at = head.index(b'ELIFCORE')
		size, count = struct.unpack_from('I', head, at - 4)[0], struct.unpack_from('Q', head, at + 12)[0]
		entries = [head[at + 28 + 24 * n:][:24] for n in range(count)]
		names = head[at + 28 + 24 * count:at + 12 + size].split(b'\0')[:count]
		core.seek(at if sys.argv[2] == 'hide' else at + 28)
		core.write(b'NONE' if sys.argv[2] == 'hide' else b''.join(entries[::-1]) + b'\0'.join(names[::-1]))
	END
}

takes_any_file_list() {
	look --core fault && jq .stacks seen >plain && cp fault edited && edit_file_list edited reverse &&
		! cmp -s fault edited && same_as_plain --core edited && edit_file_list edited hide && look --core edited &&
		grep 'no list of files.*--exe' warned && look --core edited --exe subject && [ ! -s warned ] &&
		has_calls stand worker && holds 'all(.stacks[]; .stop == "complete")'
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
	: >empty && tar czf packed subject &&
		refuses 1 'cannot open' --core absent && refuses 1 'is empty' --core empty && refuses 1 unpack --core packed &&
		refuses 1 'not a core' --core subject && refuses 1 'not a file or a pipe' --core . &&
		refuses 1 'not a core' --core /dev/zero && refuses 1 'standard input is empty' --core - </dev/null
}

if ((ptrace_scope > (EUID ? 1 : 2))); then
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
	check "compressed cores, and pipes" reads_packed_cores
	check "--exe" takes_the_program
	check "a core without the modules' first pages" lacks_first_pages
	check "a list of files in any order, or none" takes_any_file_list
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
