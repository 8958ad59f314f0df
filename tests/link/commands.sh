#!/usr/bin/env bash
# How `fastunwind link` reads a command, passes it through, and fails.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
need gcc clang aarch64-linux-gnu-gcc

echo 'int main(void) { return 0; }' >main.c
gcc -c main.c

link() {
	"$fastunwind" link -- "$@"
}

has_table() {
	"$fastunwind" verify "$1" >verified && grep -i embedded verified
}

leaves_nothing() {
	[ ! -e "$1" ] && [ -z "$(find . -name '.fastunwind*')" ]
}

# makes OUTPUT COMMAND...
makes() {
	rm -f "$1"
	link "${@:2}" 2>messages && has_table "$1" && ! grep . messages && leaves_nothing none
}

# unchanged COMMAND...: the same status, messages and file "out" as without us.
unchanged() {
	: >out
	{ "$@" && cat out; echo "status $?"; } >plain 2>&1
	: >out
	{ link "$@" && cat out; echo "status $?"; } >wrapped 2>&1
	cmp plain wrapped
}

for option in -c -S -E -M -r -fsyntax-only; do
	check "$option passes through" unchanged gcc $option main.c -o out
done
for option in --version -v -dumpmachine -print-search-dirs; do
	check "$option passes through" unchanged gcc $option
done
echo '-c main.c -o out' >compile.rsp
check '-c in a response file passes through' unchanged gcc @compile.rsp
check 'a partial link passes through' unchanged gcc -nostdlib -no-pie -Wl,-r main.o -o out
check 'no input passes through' unchanged gcc
check 'a link to /dev/null passes through' unchanged gcc main.o -o /dev/null
cp /bin/true a.out
check 'an a.out that the command did not write stays' eval 'link gcc -v && cmp a.out /bin/true'

mkdir 'a folder' && cp main.o 'a folder/my main.o'
printf '%s\n' '"a folder/my main.o"' '@inner.rsp' >outer.rsp
printf '%s\n' "-o 'a folder/my,'\\ app" >inner.rsp
check 'the default output' makes a.out gcc main.o
check 'a joined -o' makes app gcc main.o -oapp
check '--output=' makes app gcc main.o --output=app
check 'an output named to the linker' makes app gcc main.o -Wl,-o,app
check 'nested response files, with spaces' makes 'a folder/my, app' gcc @outer.rsp
check 'a linker option that looks like -E' makes app gcc -Xlinker -E main.o -o app
check 'a source after -x' makes app gcc -o app -x c main.c
check "clang's --" makes app clang -o app -- main.o
check 'a source on standard input' eval 'cat main.c | makes app gcc -x c - -o app'
check 'a response file from a pipe' makes app gcc @<(echo main.o -o app)
check 'ld itself' makes lib.so ld -shared main.o -o lib.so
check 'inside another fastunwind link' makes app "$fastunwind" link -- gcc main.o -o app
check 'a cross compiler' makes app aarch64-linux-gnu-gcc main.c -o app
check 'dump says that the table is embedded' eval "'$fastunwind' dump app >dumped && grep -i embedded dumped"
check "the linker's list of dependencies has only the user's files" \
	eval 'makes app gcc main.o -o app -Wl,--dependency-file=app.d && grep main.o app.d && ! grep fastunwind- app.d'

warns_once() {
	link gcc main.o -o app -Wl,-z,nonsense 2>messages && [ "$(grep -c nonsense messages)" = 1 ] && has_table app
}
check "the linker's warning appears once" warns_once

fails_once() {
	echo 'int absent(void); int main(void) { return absent(); }' >broken.c
	link gcc broken.c -o broken 2>messages
	[ $? = 1 ] && [ "$(grep -c 'undefined reference' messages)" = 1 ] && leaves_nothing broken
}
check "the linker's error appears once, and leaves no output" fails_once

# ends STATUS RUN ACTION: a compiler that does ACTION once it has written its output for the RUNth time.
ends() {
	# shellcheck disable=SC2016 # the wrapper expands these
	printf '#!/bin/sh\necho >>runs\ngcc "$@"\n[ $(wc -l <runs) != %s ] || { %s; }\n' "$2" "$3" >faulty
	chmod +x faulty && : >runs
	link ./faulty main.o -o faulted 2>messages
	[ $? = "$1" ] && leaves_nothing faulted
}
check 'a status is passed on' ends 7 1 'exit 7'
check 'a failure of the second link is shown' eval 'ends 9 2 "echo no room >&2; exit 9" && grep "no room" messages'
check 'a signal that ends the linker ends us' ends 143 2 'kill $$'
# shellcheck disable=SC2016 # the wrapper expands this
check 'a signal to us ends the linker' ends 143 2 '(kill $PPID); exec sleep 60'

# status_is STATUS PATTERN ARGUMENT...
status_is() {
	"$fastunwind" link "${@:3}" 2>messages
	[ $? = "$1" ] && grep -- "$2" messages
}
check 'a missing compiler is named' status_is 127 no-such-cc -- no-such-cc -c main.c
check 'no command is a usage error' status_is 2 --help --
echo '.globl _start; _start: jmp _start' >start.s
check 'a 32-bit output is kept, with a warning' \
	eval 'status_is 0 "no table" -- gcc -m32 -nostdlib start.s -o narrow && test -x narrow'
mkfifo piped.c
check 'a named pipe is read once, with a warning' \
	eval '{ cat main.c >piped.c & } && status_is 0 "named pipe" -- gcc piped.c -o piped && ./piped'
echo 'int datum = 1;' >data.c
check 'a library with no code is kept' eval 'link gcc -shared -nostdlib data.c -o data.so && test -s data.so'
echo 'SECTIONS { /DISCARD/ : { *(.note.fastunwind) } } INSERT BEFORE .text;' >drop.ld
check 'a linker script that drops the note gives a warning' \
	eval 'status_is 0 "drops the note" -- gcc main.o -T drop.ld -o dropped && ./dropped'
finish
