#!/bin/bash
# Code that a JIT announces with __register_frame, and programs that use LLVM's libunwind.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/compat/common.sh
. "$top_srcdir/tests/compat/common.sh"
llvm=-l:libunwind.so.1

# announces OPTION...
announces() {
	compile "$CC" announces -I"$top_srcdir/lib/include" "$here/announces.c" "$@"
}

# In each pair, the first digit is whether backtrace crosses a function, and the second whether libgcc finds it.
# libgcc is no judge of the first: when two sections lie among each other's, it loses some functions and keeps others.
as_announced() {
	announces -lgcc_s && ./announces >before && preloaded ./announces >after || return
	diff <(sed -E 's/ [01]([01])/ \1/g' before) <(sed -E 's/ [01]([01])/ \1/g' after) &&
		sed -E 's/ ([01])[01]/ \1/g' after | diff - <(printf '%s\n' 'before: 0 0 0 0' 'a section: 1 0 1 0' \
			'both: 1 1 1 1' 'the other: 0 1 0 1' 'from an FDE on: 0 0 1 0' 'after: 0 0 0 0' 'a table: 1 1 1 1')
}

own_registration_counts() {
	build both -O2 -fno-optimize-sibling-calls -DREGISTERS -I"$top_srcdir/lib" "$here/announces.c" \
		-Wl,--no-as-needed -lfastunwind-compat -lgcc_s && ./both
}

takes_one_fde() {
	announces -DLLVM "$llvm" && preloaded ./announces |
		diff - <(printf '%s\n' 'before: 00 00 00 00' 'one FDE: 11 00 00 00' 'after: 00 00 00 00')
}

# keeps_llvm_contexts COMMAND...
keeps_llvm_contexts() {
	compile "$CC" user "$here/llvm_user.c" "$llvm" && compile "$CC" user.so -shared -fPIC "$here/llvm_user.c" "$llvm" &&
		compile "$CC" loader "$here/loader.c" -fno-exceptions -ldl && as_before "$@" && grep ' 1$' after
}

check "a JIT's own registration displaces what it announced" own_registration_counts
not_sanitized
check "backtrace crosses what libgcc is told, in each form, and no longer than that" as_announced
[ "$($CC -print-file-name=libunwind.so.1)" != libunwind.so.1 ] || { missing "LLVM's libunwind" libunwind-14 && finish; }
check "LLVM's libunwind is told of one FDE at a time" takes_one_fde
check "its users keep its contexts" keeps_llvm_contexts ./user
check "also in a library that a C program opens" keeps_llvm_contexts ./loader walk ./user.so
finish
