#!/bin/bash
# When memory or descriptors run out, the symbolizer says so. It drops nothing silently, and blames no good file.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc jq xz
if sanitized; then
	skip "running out of memory" "a sanitizer has its own allocator"
	finish
fi

build starve -O1 -g "$here/starve.c" -lfastunwind-symbols
sample app gcc
sample split gcc -gsplit-dwarf
site=$(call_site app)
objcopy --only-keep-debug --compress-debug-sections app app.dbg
objcopy --strip-all --add-gnu-debuglink=app.dbg app linked
objcopy --strip-debug app.dbg small && xz -0 small && objcopy --strip-all --add-section .gnu_debugdata=small.xz app embedded
stub=$(objdump -d app | awk '$2 == "<getppid@plt>:" { print $1 }')

# starves PATTERN ELF ADDRESS...
starves() {
	./starve "${@:2}" >whole && grep "$1" whole
}
check "each allocation for a packed debug file" starves '^innermost .*sample.h' linked "$site"
check "each allocation for split DWARF" starves '^innermost .*sample.h' split "$(call_site split)"
check "each allocation for .gnu_debugdata and stubs" starves '^getppid@plt' embedded "$site" "$stub"
RECOVERS=1 check "later answers are whole again" starves '^innermost' linked "$site"

# Between the limits under which the command cannot start and under which all is well, it must say what happened.
limited() {
	local libc address limit told=0
	libc=$(gcc -print-file-name=libc.so.6)
	address=$(nm -D "$libc" | awk '$3 ~ /^malloc@@/ { print $1 }')
	symbolize -e "$libc" "$address" >whole
	for ((limit = 8000; limit < 200000; limit += 2000)); do
		(ulimit -v "$limit" && symbolize --help) >/dev/null 2>&1 || continue
		if (ulimit -v "$limit" && symbolize -e "$libc" "$address") >got 2>warnings; then
			diff whole got && diff /dev/null warnings && [ "$told" != 0 ]
			return
		fi
		warns_once "out of memory" || return
		told=1
	done
	false
}
check "under ulimit -v, the command says so and fails" limited

no_descriptors() {
	echo "fuw:1 1.1 frame n=0 pc=0x1000 flags=i offset=$site module=app" >log
	echo "fuw:1 1.1 end frames=1 stop=complete" >>log
	! (exec 3>&- && ulimit -n 4 && exec "$fastunwind" symbolize log) 2>warnings && warns_once "ran out of descriptors while reading app"
}
check "under ulimit -n too" no_descriptors
finish
