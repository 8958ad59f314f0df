#!/bin/bash
# `compile --deps` against what the loader itself loads, and inside a sysroot.
# shellcheck source=tests/tables/common.sh disable=SC2317,SC2016 # check calls the functions; $ORIGIN is the loader's
. "${top_srcdir:?}/tests/tables/common.sh"
need gcc ldd

# library PATH ARGUMENT...
library() {
	mkdir -p "${1%/*}" && echo "int f$RANDOM(void) { return 1; }" |
		gcc -shared -fPIC -xc - -xnone -Wl,--no-as-needed,-soname,"${1##*/}" -o "$@"
}

# program PATH ARGUMENT...
program() {
	mkdir -p "${1%/*}" && gcc app.c -Wl,--no-as-needed,--unresolved-symbols=ignore-all -o "$@" 2>/dev/null
}

# The libraries that were listed, without the program.
listed() {
	sed -n '2,$s/ -> .*//p' said | sort
}

as_the_loader() {
	says '^total' compile --deps --dir tables "$1" &&
		diff <(listed) <(ldd "$(realpath "$1")" | sed -n 's/^[^/]*\(\/.*\) (0x.*/\1/p' | xargs -d '\n' realpath | sort)
}

library 'my app/lib/libinner.so' && library 'my app/lib/libouter.so' 'my app/lib/libinner.so' &&
	library elsewhere/libinner.so && library elsewhere/libouter.so &&
	program 'my app/bin/rpath' 'my app/lib/libouter.so' -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../lib' &&
	program 'my app/bin/runpath' 'my app/lib/libouter.so' -Wl,--enable-new-dtags,-rpath,'${ORIGIN}/../lib' &&
	ln -s 'my app/bin/rpath' link || exit 1

check "DT_RPATH is inherited, and \$ORIGIN is where a link leads" as_the_loader link

with_library_path() { LD_LIBRARY_PATH=$PWD/elsewhere as_the_loader "$1"; }
check "DT_RPATH comes before LD_LIBRARY_PATH" with_library_path 'my app/bin/rpath'
check "DT_RUNPATH comes after it" with_library_path 'my app/bin/runpath'

not_inherited() {
	refused 1 'cannot find libinner.so, which .*libouter.so needs' compile --deps --dir tables 'my app/bin/runpath' >said &&
		grep 'libc.so.6 -> ' said
}
check "DT_RUNPATH is not inherited: what is missing is named, and the rest is done" not_inherited

other_machine() {
	mkdir foreign && cp elsewhere/libouter.so foreign && poke foreign/libouter.so 18 '\267' &&
		LD_LIBRARY_PATH=$PWD/foreign:$PWD/elsewhere as_the_loader 'my app/bin/runpath'
}
check "a library for another machine is passed over" other_machine

not_run() {
	echo 'int creat(const char *, int); __attribute__((constructor)) void f(void) { creat("ran", 0600); }' >runs.c &&
		library ./libruns.so runs.c && program ./runs "$PWD/libruns.so" -Wl,-rpath,"$PWD" &&
		says libruns.so compile --deps --dir tables runs && [ ! -e ran ]
}
check "nothing is run" not_run

musl() { musl-gcc app.c -o musl && says '^total: 2 compiled' compile --deps --dir tables musl && listed | grep musl; }
if command -v musl-gcc >/dev/null; then check "musl's loader is its C library" musl; else missing musl musl-tools; fi

sysroot() {
	local root="$PWD/the [image]"
	mkdir -p "$root"/{etc/conf.d,lib} && library "$root/real/libc.so.6" -nostdlib && library "$root/real/loader" -nostdlib &&
		library "$root/opt/x/libx.so" -nostdlib && library "$root/opt/x/glibc-hwcaps/x86-64-v3/libx.so" -nostdlib &&
		library "$root/own/libown.so" -nostdlib && ln -s /real/libc.so.6 "$root/lib" &&
		ln -s ../../../../real/loader "$root/lib/ld.so" &&
		printf 'include /etc/conf.d/*.conf ld.so.conf\r\n' >"$root/etc/ld.so.conf" &&
		printf '# comment\n  /opt/x # too' >"$root/etc/conf.d/x.conf" &&
		program "$root/bin/app" "$root/opt/x/libx.so" "$root/own/libown.so" -Wl,-rpath,/own,-dynamic-linker,/lib/ld.so &&
		says '^total: 6 compiled' compile --deps --sysroot 'the [image]/' --dir image "$root/bin/app" &&
		[ "$(listed | grep -cF "$(realpath "$root")/")" = 5 ]
}
check "a sysroot has its own ld.so.conf, and links stay inside it" sysroot
check "a sysroot must exist" refused 2 'not a folder' compile --deps --sysroot absent --dir tables link
finish
