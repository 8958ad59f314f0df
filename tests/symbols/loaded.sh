#!/bin/bash
# fuw_print_stack() names modules as they are really loaded, for root and for an ordinary user.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc patchelf setpriv

build loaded -O1 -g "$here/loaded.c" -lfastunwind-symbols -ldl
cat >library.c <<'END'
static void hidden(void (*print)(void)) { print(); }
void exported(void (*print)(void)) { hidden(print); }
END
gcc -g -shared -fPIC -Wl,-z,noseparate-code library.c -o plain.so
gcc -g -shared -fPIC -Wl,--build-id=none library.c -o anonymous.so
gcc -g -shared -fPIC -Dhidden=wrong -Dexported=mistaken library.c -o other.so
cp plain.so patched.so
patchelf --set-rpath "$(printf '/a/long/path%.0s' {1..400})" patched.so

# prints WAY LIBRARY: without the capabilities that /proc/self/map_files asks for.
prints() {
	local plain=()
	[ "$(id -u)" != 0 ] || [ -n "${privileged:-}" ] || plain=(setpriv --bounding-set=-all --inh-caps=-all)
	cp "$2" library.so && cp other.so impostor.so && "${plain[@]}" ./loaded "$1" ./library.so >stack 2>warnings
	cat stack warnings
	grep -q ' main at ' stack && ! grep 'wrong\|mistaken' stack
}

in_full() {
	prints "$@" && grep -q ' hidden at .*library.c:1 ' stack && grep -q ' exported at .*library.c:2 ' stack && [ ! -s warnings ]
}

from_memory() {
	prints "$@" && grep -q ' exported (' stack && warns_once "only its exported functions have names"
}

check "program headers that patchelf moved" in_full plain patched.so
check "a memfd" in_full memfd plain.so
check "a memfd under another descriptor" in_full memfd-moved plain.so
check "code copied to anonymous memory, of a file that moved" in_full copied plain.so
check "a memfd that was closed" from_memory memfd-closed plain.so
for library in plain.so anonymous.so patched.so; do
	check "$library, replaced" from_memory replaced $library
done
if [ -r "$(find /proc/$$/map_files -type l | head -n 1)" ]; then
	for way in deleted replaced memfd-closed; do
		privileged=1 check "with privileges, $way" in_full $way plain.so
	done
	privileged=1 check "with privileges, replaced, and with no build id" in_full replaced anonymous.so
else
	skip "/proc/self/map_files" "needs CAP_CHECKPOINT_RESTORE"
fi
finish
