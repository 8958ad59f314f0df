#!/usr/bin/env bash
# This package's own program and libraries hold their tables.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
grep -q "OWN_TABLES_TRUE\"\]=\"\"" "$top_builddir/config.status" || { skip 'own tables' 'configured without' && finish; }

# The libraries that get installed are those with a shared form.
mapfile -t modules < <(cd "$top_builddir" && find lib tools -path '*/.libs/*.so')
for module in tools/fastunwind "${modules[@]}"; do
	check "$module" eval "'$fastunwind' verify '$top_builddir/$module' >verified && grep -i embedded verified"
done
finish
