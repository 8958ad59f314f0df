#!/bin/bash
# Each replaced call against libgcc and libunwind; the counts; and what the library exports and imports.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/compat/common.sh
. "$top_srcdir/tests/compat/common.sh"
need_libunwind

agrees_with_libgcc() {
	build walks -O2 -fexceptions -fno-optimize-sibling-calls "$here"/{walks,shapes}.c -lfastunwind-compat -ldl &&
		FASTUNWIND_COMPAT_STATS=$PWD/counts ./walks || return
	for call in backtrace unw_backtrace unw_backtrace2 unw_init_local _Unwind_Backtrace; do
		served "$call" 280 || return
	done
}

# agrees_with_libunwind LINKER-OPTION...
agrees_with_libunwind() {
	compile "$CC" transcript "$here"/{transcript,shapes}.c "$@" -lunwind -ldl && as_before ./transcript &&
		grep -q resumed=42 after && grep -q signal=1 after && served unw_init_local 2
}

names_no_neighbour() {
	compile gcc neighbours "$here/neighbours.c" -O1 -fno-toplevel-reorder -fno-align-functions -fno-ipa-icf -s -rdynamic -lunwind &&
		preloaded ./neighbours | diff - <(printf '%s\n' exported none sizeless none)
}

build_example() {
	build example "$top_srcdir/man/examples/drop_in.c" -lfastunwind-compat
}

# The example makes one complete capture, and one that its buffer cuts short.
prints_counts() {
	build_example && FASTUNWIND_COMPAT_STATS=1 ./example 2>&1 >/dev/null | sed 's/pid=[0-9]*/pid=1/' |
		diff "$top_srcdir/tests/fixtures/compat-stats-v1.txt" -
}

counts_only_on_request() {
	[ -z "$({ ./example && FASTUNWIND_COMPAT_STATS=0 ./example; } 2>&1 >/dev/null)" ]
}

counts_are_not_lost() {
	FASTUNWIND_COMPAT_STATS=$PWD/no/folder ./example 2>errors && grep "cannot write $PWD/no/folder" errors &&
		grep 'call=backtrace captures=2' errors
}

shares_registrations() {
	build shared "$here/shared.c" -lfastunwind-compat && ./shared
}

exports() {
	nm -D --defined-only "$compat" | awk '{ print $3 }' | grep -vxE '_(init|fini|end|edata|_bss_start)'
}

exports_are_unversioned_and_documented() {
	local name
	for name in $(exports | sed -E 's/^_UL?(x86_64|aarch64)_/unw_/'); do
		grep -qw -- "$name" "$top_srcdir/man/fastunwind-compat.7" || ! echo "$name" || return
	done
}

# Any other call that takes a cursor would let libunwind read ours.
covers_every_cursor_call() {
	local name
	for name in $($CC -E -DUNW_LOCAL_ONLY - <<<'#include <libunwind.h>' | tr -d '\n' | tr ';' '\n' |
		sed -n 's/^ *extern int \(_UL[a-z0-9_]*\) *(unw_cursor_t.*/\1/p' | grep -v init_remote); do
		exports | grep -x "$name" || return
	done
	[ -n "${name:-}" ]
}

# dl_iterate_phdr finds the library that an exception is handed to; the counts are printed at exit.
imports_only_what_is_safe() {
	! find "$top_builddir"/lib/{compat,interpose} -name '*.o' ! -name statistics.o -exec nm -Pu {} + | awk 'NF > 1 { print $1 }' |
		grep -vE '^(fuw_|_UL|_Unwind_GetIP$|mem(cpy|cmp|set)$|bcmp$|str(cmp|nlen)$|dl_iterate_phdr$|__stack_chk|__mem.*_chk|_GLOBAL_)' &&
		readelf -d "$compat" | grep -E 'FLAGS.*NOW' && ! readelf -lW "$compat" | grep TLS
}

check "every entry point agrees with libgcc" agrees_with_libgcc
check "the counts have the stored form" prints_counts
check "nothing is printed unasked" counts_only_on_request
check "counts that cannot be written go to standard error" counts_are_not_lost
check "what is registered with libfastunwind holds for backtrace" shares_registrations
not_sanitized
check "the cursor calls agree with libunwind" agrees_with_libunwind
check "also without PIE, and with the old hash table" agrees_with_libunwind -no-pie -rdynamic -Wl,--hash-style=sysv
check "a function without a symbol does not get its neighbour's name" names_no_neighbour
check "every export is unversioned and in the manual" exports_are_unversioned_and_documented
check "every call that takes a cursor is replaced" covers_every_cursor_call
check "captures import nothing unsafe, bind nothing late and have no TLS" imports_only_what_is_safe
finish
