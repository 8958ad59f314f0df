#!/bin/bash
# Once it runs, the program waits for no table, and opening a library costs little and holds nobody up.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/harmless/common.sh
. "${top_srcdir:?}/tests/harmless/common.sh"
build_subject

# A table is not put in its place until the gate is open.
cat >slow.c <<'END'
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int rename(const char *from, const char *to)
{
	while (strstr(to, ".fuw") && access(GATE, F_OK) != 0)
		usleep(10000);
	return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
END
$CC -shared -fPIC -DGATE="\"$PWD/gate\"" slow.c -o slow.so
shows_progress() {
	local tries
	rm -f gate err
	echo "int main(void) { return 0; } const char tool[] = \"$1\";" | $CC -xc - -o new
	LD_PRELOAD=$PWD/slow.so under "$1" ./new &
	for ((tries = 0; tries < 10 * patience; tries++)); do
		grep -s 'compiling the table of' err && break
		sleep 0.1
	done
	touch gate
	wait $! && ((tries < 10 * patience))
}
check "heap: a wait before the start shows progress" shows_progress heap
check "profile: a wait before the start shows progress" shows_progress profile

echo 'int nothing(void) { return 0; }' | $CC -shared -fPIC -xc - -o small.so
for_each "dlopen and fork do not wait for us" under ./subject load_unserved ./small.so
for_each "a child that is forked during a dlopen finds no lock of ours held" under ./subject fork_while_loading ./small.so

if [ "$(uname -m)" != x86_64 ]; then
	skip "the cost of dlopen" "needs x86-64's trap flag"
	finish
fi
cat >plugin.c <<'END'
void __gmon_start__(void);
void announce(long flags)
{
	__asm__ volatile("pushfq; orq %0, (%%rsp); popfq" : : "r"(flags) : "memory");
	__gmon_start__();
	__asm__ volatile("pushfq; andq $~0x100, (%%rsp); popfq" : : : "memory");
}
END
$CC -O2 -shared -fPIC -nostartfiles -Wl,--build-id=0x"$(printf build-id | od -An -tx1 | tr -d ' ')" plugin.c -o plugin.so
$CC -O2 -D_GNU_SOURCE "$top_srcdir/tests/harmless/plugins.c" -o plugins -ldl

# A look at each library would take more than two instructions.
costs_the_same() {
	local first last
	under "$1" ./plugins >steps && read -r first last <steps && echo "first: $first; last: $last" &&
		((first > 500 && last < first + 1000))
}
for_each "the 500th dlopen costs us what the first does" costs_the_same
finish
