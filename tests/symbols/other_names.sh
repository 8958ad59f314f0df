#!/bin/bash
# Names that neither a sized symbol nor DWARF gives: .gnu_debugdata, PLT stubs, labels. And very long names.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc g++ jq xz c++filt python3

# names ELF [ADDRESS...]: the outermost name at each address, or null.
names() {
	symbolize --json -e "$@" | jq -r '.functions[-1].function'
}

# address_of ELF NAME [DISTANCE]
address_of() {
	printf '%x\n' $((0x$(nm "$1" | awk -v name="$2" '$3 == name { print $1 }') + ${3:-0}))
}

sample app gcc
objcopy --only-keep-debug app whole && objcopy -S --keep-symbol=outer whole small && xz small && strip -o stripped app
objcopy --add-section .gnu_debugdata=small.xz stripped embedded

embedded() {
	[ "$(names stripped "$(call_site app)")" = null ] && [ "$(names embedded "$(call_site app)" 2>&1)" = outer ]
}
check ".gnu_debugdata" embedded

embedded_damaged() {
	head -c -40 small.xz >cut.xz && objcopy --add-section .gnu_debugdata=cut.xz stripped damaged &&
		[ "$(names damaged "$(call_site app)" 2>warnings)" = null ] && warns_once "damaged: .gnu_debugdata is damaged"
}
check "a damaged one costs one warning" embedded_damaged

cat >stubs.c <<'END'
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void *volatile taken;
int main(int argc, char **argv) { taken = getpid; return labs(argc) + getpid() + strlen(*argv) + atoi(*argv); }
END

# stubs PREFIX ARGUMENT...: every instruction of every stub that objdump names.
stubs() {
	"$1"gcc -O1 -fno-builtin stubs.c "${@:2}" -o stubs && "$1"strip stubs &&
		"$1"objdump -d stubs | awk '/^[0-9a-f]+ </ { name = $2 ~ /^<[a-z_]*@plt>:$/ ? substr($2, 2, length($2) - 3) : "" }
			/^Disassembly/ { name = "" } name && /^ +[0-9a-f]+:/ { sub(":", "", $1); print $1, name }' >expected &&
		grep -q labs@plt expected && cut -d' ' -f1 expected | names stubs | diff - <(cut -d' ' -f2 expected)
}
if [ "$(uname -m)" = x86_64 ]; then
	for flags in '' -no-pie -Wl,-z,now '-fcf-protection -Wl,-z,ibtplt' -fuse-ld=gold; do
		# shellcheck disable=SC2086 # several flags
		check "stubs, as objdump names them: ${flags:-plain}" stubs '' $flags
	done
	if command -v ld.lld >/dev/null; then check "stubs from lld" stubs '' -fuse-ld=lld; else missing "stubs from lld" lld; fi
fi
if command -v aarch64-linux-gnu-gcc >/dev/null; then
	check "AArch64's stubs" stubs aarch64-linux-gnu-
	check "AArch64's stubs with BTI and PAC" stubs aarch64-linux-gnu- -no-pie -Wl,-z,force-bti,-z,pac-plt
else
	missing "AArch64's stubs" gcc-aarch64-linux-gnu
fi

# stub_called ELF FUNCTION: where the first call in it leads.
stub_called() {
	objdump --disassemble="$2" "$1" | awk '/\t(call|bl)[ \t]/ { print $(NF - 1); exit }'
}

indirect() {
	gcc -static -fno-builtin -x c - -o static <<<'long strlen(char *); int main(int c, char **v) { return strlen(*v); }' &&
		names static "$(stub_called static main)" | grep -x 'strlen@plt'
}
check "a static program's stub of an indirect function" indirect

mangled_stub() {
	g++ -x c++ - -o new <<<'int main() { return !new int; }' && names new "$(stub_called new main)" | grep -Fx 'operator new(unsigned long)@plt'
}
check "a stub's name is demangled" mangled_stub

cat >labels.s <<'END'
	.text
	.globl main
main:	.cfi_startproc
	nop
inside:	nop
	ret
	.cfi_endproc
	.cfi_startproc
	nop
	nop
	.cfi_endproc
unsure:	nop
	nop
	.section .note.GNU-stack
END
labels() {
	gcc labels.s "$@" -o labels && [ "$(names labels "$(address_of labels inside)" "$(address_of labels unsure -1)" \
		"$(address_of labels unsure 1)" "$(address_of labels _init 4)" | xargs)" = "main null null _init" ]
}
check "a symbol of size 0 names just the function that starts there" labels
check "also with no .eh_frame_hdr" labels -static

cat >entry.s <<'END'
	.text
	.globl _start
_start:	nop
	nop
user:	nop
	nop
	.type next, %function
next:	nop
	.size next, . - next
	nop
END
entry_code() {
	gcc -nostdlib -static entry.s -o entry && [ "$(names entry "$(address_of entry user -1)" "$(address_of entry next -1)" \
		"$(address_of entry next "$(nm -S entry | awk '$4 == "next" { print "0x" $2 }')")" | xargs)" = "_start user null" ]
}
check "code at the entry point reaches to the next function" entry_code

# The compiler makes the name, of many different types; c++filt is the reference.
long_name() {
	python3 - "$1" >long.cc <<'END'
import sys
types = [f"a_type_with_a_rather_long_name_{i}" for i in range(int(sys.argv[1]))]
print("template <class...> struct list {};", *(f"struct {t};" for t in types))
groups = [f"list<{','.join(types[i:i + 20])}>" for i in range(0, len(types), 20)]
print("template <class T> void visit(T &&, const T &) {}")
print(f"void use() {{ visit(list<{','.join(groups)}>(), {{}}); }}")
END
	g++ -shared -fPIC long.cc -o long.so && read -r address _ name < <(nm long.so | grep _Z5visit) && echo "${#name} bytes" &&
		(ulimit -s 256 && names long.so "$address") >ours && grep -q '^void visit<list<' ours &&
		c++filt --no-recursion-limit "$name" | cmp - ours
}
check "a mangled name of 2 KB" long_name 60
check "a mangled name of 70 KB, on a small stack" long_name 2000

# Each level doubles what the name stands for.
explosive() {
	local name=_Z1f1A level
	for level in '' {0..9} {A..Y}; do name+="FvS${level}_S${level}_E"; done
	gcc -shared -x c - -o bomb.so <<<"int f(void) __asm__(\"$name\"); int f(void) { return 1; }" &&
		[ "$(names bomb.so "$(address_of bomb.so "$name")")" = "$name" ]
}
check "a name that stands for gigabytes stays mangled" explosive
finish
