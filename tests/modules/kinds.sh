#!/bin/bash
# Modules as they are really loaded: each kind goes through every tool, which must give the calls that really ran.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/process/common.sh
. "$top_srcdir/tests/process/common.sh"
need gdb patchelf objcopy python3
need_tracing
export SYMBOLS_LIBRARY=$built_libs/libfastunwind-symbols.so
sources=$top_srcdir/tests/modules

# Of text that has a frame on each line, innermost first.
has_steps() {
	tee shown | grep -owE '(inner|middle|outer)_step|main|_start' | xargs |
		grep -q "${steps:-inner_step middle_step outer_step main _start}" || { cat shown && return 1; }
}

# record TOOL-ARGUMENT... -- COMMAND...
record() {
	"$fastunwind" "$1" -o out.rec "${@:2}" && "$fastunwind" report -f folded out.rec >stacks &&
		{ grep -q '^_start;.*;main;outer_step;middle_step;inner_step' stacks || ! tail -n 5 stacks; }
}

by_stack() {
	launch "$@" wait && eventually all_are S && "$fastunwind" stack --names-only "$pid" 2>warned | has_steps &&
		! grep . warned
}

# Where the file is gone, the user keeps a copy of it.
by_core() {
	launch "$@" wait && eventually all_are S && dump_by_gdb && kill "$pid" &&
		"$fastunwind" stack --names-only --core dumped -d kept 2>warned | has_steps && ! grep . warned
}

by_run() { "$fastunwind" run -- "$@" crash 2>&1 | has_steps; }
by_heap() { record heap -- "$@" allocate; }
by_profile() { record profile -- "$@" spin; }
by_wall() { record profile --wall -- "$@" nap; }
by_print() { "$@" print 2>&1 | has_steps; }

# kind NAME COMMAND...
kind() {
	local tool
	for tool in stack core run heap profile wall print; do
		if sanitized && [[ $tool != stack && $tool != core ]]; then
			skip "$1, by $tool" "a sanitizer's runtime must be loaded first"
		else
			check "$1, by $tool" "by_$tool" "${@:2}"
		fi
	done
}

# compile OUTPUT ARGUMENT...
compile() {
	gcc -O2 -D_GNU_SOURCE -Wl,--build-id "${@:2}" -o "$1" -ldl
}

mkdir kept box
gcc -O2 -D_GNU_SOURCE -fPIC -c "$sources/host.c" "$sources/work.c" -fno-reorder-blocks-and-partition
compile host host.o
compile program host.o work.o -Wl,--emit-relocs
compile packed host.o work.o -Wl,-z,noseparate-code
compile library.so -shared work.o
compile impostor.so -shared -fPIC -DROOM=3000 -Dinner_step=impostor "$sources/work.c"
cp program kept/release-1 && cp library.so kept/release-2

bolt=$(command -v llvm-bolt || find /usr/lib/llvm-*/bin -name llvm-bolt 2>/dev/null | tail -n 1)
if [ "$(uname -m)" != x86_64 ]; then
	skip "BOLT" "Debian's is for x86-64"
elif [ -z "$bolt" ]; then
	missing "BOLT" llvm-bolt
else
	"$bolt" program -o bolted --reorder-blocks=reverse >bolt.log 2>&1
	kind "a program that BOLT has rewritten" ./bolted plain ""
fi
cp library.so patched.so && patchelf --set-rpath "$(printf '/%05000d' 0)" patched.so
kind "a library that patchelf has changed" ./host load ./patched.so
python3 "$sources/edit.py" move-headers library.so moved.so
kind "a library whose program headers lie at its end" ./host load ./moved.so
compile separate.so -shared work.o -Wl,-z,separate-code,--build-id=none
python3 "$sources/edit.py" execute-only separate.so hidden.so
kind "execute-only code, with no build id" ./host load ./hidden.so
kind "code copied to anonymous memory, with the ELF header" ./packed move ""
kind "code copied to a file of its own" ./program move-to-file ""
kind "a program in a memfd" ./host exec-memfd program
kind "a library in a memfd" ./host load-memfd library.so
kind "a library that is deleted at once" ./host delete library.so
kind "a library that is replaced at once" ./host replace library.so
# shellcheck disable=SC2016 # for the inner shell
if unshare -Urm true 2>/dev/null; then
	objcopy --only-keep-debug program names.debug && objcopy -S --add-gnu-debuglink=names.debug program stripped
	kind "another mount namespace, with its debug file" unshare -Urm sh -c \
		'mount -t tmpfs none box && cp stripped names.debug box && exec box/stripped plain "" "$0"'
	mkdir .debug && mv names.debug kept
	kind "our own file, whose debug file only the namespace has" unshare -Urm sh -c \
		'mount -t tmpfs none .debug && cp kept/names.debug .debug && exec ./stripped plain "" "$0"'
else
	skip "another mount namespace" "this machine allows no user namespace"
fi
finish
