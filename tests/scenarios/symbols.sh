#!/bin/bash
# What signal-safe code may call. A lock, the heap, stdio or dynamic TLS would show here as an undefined symbol.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

signal_safe=(core self)
# This one only gives a thread its alternate stack, which may block.
not_in_handlers=signal_stack.o
# fuw_start is the constructor. It is named, so that a static link takes it in, but not called.
allowed=(memchr memcmp bcmp memcpy memmove memset strcmp strlen strnlen getauxval _dl_find_object
	__stack_chk_fail __stack_chk_guard __memcpy_chk __memset_chk _GLOBAL_OFFSET_TABLE_ _DYNAMIC __ehdr_start
	__errno_location fuw_start)
# POSIX lists these as async-signal-safe. abort() is only compared with.
allowed+=(sigaction sigfillset abort)

# names NM-OPTION [FIND-TEST...]: in the objects of those folders.
names() {
	(cd "${top_builddir:?}/lib" && find "${signal_safe[@]}" -name '*.o' "${@:2}" -print0 | xargs -0 nm -P "$1") |
		awk 'NF > 1 { print $1 }' | sort -u
}

calls_only_what_is_allowed() {
	names --defined-only >defined && [ "$(grep -cxE 'fuw_(backtrace|backtrace_thread|crash_report)' defined)" = 3 ] || return
	! names -u ! -name "$not_in_handlers" | grep -vxFf defined | grep -vxFf <(printf '%s\n' "${allowed[@]}")
}

binds_at_start_up() {
	readelf -d "$built_libs/libfastunwind.so" | grep -E 'FLAGS.*NOW'
}

needs_only_libc() {
	! readelf -d "$built_libs/libfastunwind.so" | grep NEEDED | grep -vE '\[(libc|ld-linux)[.-]'
}

has_little_tls() {
	local size
	size=$(readelf -lW "$built_libs/libfastunwind.so" | awk '$1 == "TLS" { print $6 }')
	((${size:-0} <= 64))
}

if sanitized; then
	skip "undefined symbols" "a sanitizer adds its own"
	finish
fi
check "signal-safe objects call only each other and a short list" calls_only_what_is_allowed
check "nothing is bound lazily" binds_at_start_up
check "the library needs only libc" needs_only_libc
check "static TLS is at most 64 bytes" has_little_tls
finish
