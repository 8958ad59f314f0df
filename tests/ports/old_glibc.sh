#!/bin/bash
# One library as portable binaries have it, built against glibc 2.17 and without static TLS: on 2.17 and on this glibc.
#
#   OLD_GLIBC   the folder that .ci/sysroot has filled
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/ports/port.sh
. "${top_srcdir:?}/tests/ports/port.sh"
packages=${OLD_GLIBC:-$top_srcdir/build/glibc-2.17}
sysroot=$packages/x86_64-conda-linux-gnu/sysroot
if [ ! -d "$sysroot" ]; then
	missing "glibc 2.17" "the sysroot that .ci/sysroot downloads"
	finish
fi
need gcc
old_cc="gcc --sysroot=$sysroot -B$sysroot/usr/lib64 -L$sysroot/usr/lib64 -L$sysroot/lib64"

# one_binary VERSION YES-OR-NO [LOADER...]: whether a library that nobody announced is found on that glibc.
one_binary() {
	"${@:3}" ./asks_loader | tee /dev/stderr | grep -qx "glibc $1: $2"
}

build_asks_loader() {
	$old_cc -O2 -DWORDS=4 -I"$top_srcdir" -shared -fPIC -Wl,--build-id "$scenarios/plugins/hop.c" -o plugin.so &&
		CC=$old_cc build asks_loader "$top_srcdir/tests/ports/asks_loader.c" -ldl
}

build_port glibc-2.17 CC="$old_cc" --disable-static-tls
check "a program builds against 2.17" build_asks_loader
check "there, a library is found after fuw_refresh()" one_binary '2\.17' 'after a refresh' \
	"$sysroot/lib64/ld-2.17.so" --library-path "$sysroot/lib64"
check "here, the same binary finds it at once" one_binary '.*' 'at once'

# This compiler's libgcc_eh.a needs a newer glibc, so nothing links statically.
# shellcheck disable=SC2046 # names
CC=$old_cc scenario_tables=yes scenario_lacks='static new-glibc' \
	scenario_loader="-Wl,--dynamic-linker=$sysroot/lib64/ld-2.17.so,--disable-new-dtags,-rpath,$sysroot/lib64:$packages/lib" \
	try "on 2.17" $(libc_cases)
try "on this glibc" ordinary static_tls_full dlopened_unwinder dlclose_reuse dlclose_while_capturing \
	unannounced_unload signal_in_dlopen signal_in_thread_life fork_while_capturing pthread_keys thread_churn \
	migrating_fiber stale_stack seccomp_kill static_program
finish
