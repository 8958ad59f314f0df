#!/bin/bash
# The examples of the core calls' man pages.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

# prints EXAMPLE PATTERN: the pattern is for all of its output, as one line.
prints() {
	build "$1" "$top_srcdir/man/examples/$1.c" && "./$1" >printed && cat printed &&
		[[ $(tr '\n' ' ' <printed) =~ $2 ]]
}

check "a stack from a signal handler" prints tick '^(0x[0-9a-f]+ ){4,}$'
check "the full form" prints capture '^(0x[0-9a-f]+ has a frame of [0-9]+ bytes ){2,}stopped: complete $'
check "the list of modules" prints modules '^/.*/modules: no table file was found .*/libc\.so\.6: '
check "a registered fiber" prints fiber '^2 frames $'
check "the page cache" prints readable '^1 0 $'
if [ "$(uname -m)" = x86_64 ]; then
	check "generated code" prints generated '^/[^ ]*/generated thunk /[^ ]*/generated .*/libc\.so\.6 '
else
	skip "generated code" "the example is x86-64 code"
fi
finish
