#!/bin/bash
# The sources keep one meaning for each include path and each tag, and the private exports stay few.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

# These are the folders that AM_CPPFLAGS puts on the include path.
paths_are_unique() {
	(cd "$top_srcdir" && find lib tools -mindepth 1 -maxdepth 1 -type d -printf '%f\n') >folders &&
		grep -qx target folders && ! printf '%s\n' lib tools tests perf | sort - folders | uniq -d | grep .
}

# Each machine has its own version of some structs, and a file may choose between two with #if.
tags_are_unique() {
	(cd "$top_srcdir" && grep -roE --include='*.[ch]' '\b(struct|union|enum) \w+ \{' lib tools) |
		sed -E 's,arch/(x86_64|aarch64)/,arch/,; s/:[a-z]+ (\w+) \{/ \1/' | sort -u >tags &&
		grep -q ' fuw_trace$' tags && ! sort -k2 tags | uniq -D -f1 | grep .
}

private_exports_are_few() {
	nm -D --defined-only "$built_libs/libfastunwind.so" | grep fuw_private_ | tee exports &&
		(($(wc -l <exports) >= 1 && $(wc -l <exports) <= 12))
}

check "no two folders answer to one include path" paths_are_unique
check "no tag of a struct, union or enum has two meanings" tags_are_unique
check "libfastunwind has at most 12 private exports" private_exports_are_few
finish
