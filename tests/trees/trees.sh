#!/bin/bash
# Seeded random call trees from each compiler, at each optimisation level, with and without frame pointers and tables.
#
#   TREE_SEED       the first seed, for a longer search; each build has its own
#   tree_compilers  commands that compile the trees, between commas. Those with ++ in their name add exceptions.
#   tree_levels     optimisation options
#   tree_wrapper    words that go before each program, such as an emulator
#   tree_libs       the folder of the library, for CC that is a cross compiler
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
trees=$top_srcdir/tests/trees
seed=${TREE_SEED:-1}
built_libs=${tree_libs:-$built_libs}
IFS=, read -ra compilers <<<"${tree_compilers:-g++,clang++}"

# try_tree COMPILER OPTION...
# shellcheck disable=SC2086 # these variables hold several words
try_tree() {
	local compiler=$1 language=c runtime=()
	shift
	[[ $compiler != *++* ]] || language=c++ runtime=(-lstdc++)
	$compiler "$@" -DSEED="$seed" -fPIE -fasynchronous-unwind-tables -I"$top_srcdir/lib/include" -I"$top_srcdir" \
		-c -x $language "$trees/nodes.c" "$trees/twins.c" &&
		build tree driver.o nodes.o twins.o -Wl,--build-id "${runtime[@]}" &&
		${tree_wrapper:-} ./tree "$seed" || return
	[ -x "$fastunwind" ] || return 0
	echo "with tables:"
	"$fastunwind" compile --deps --dir tables tree >/dev/null && FASTUNWIND_PATH=tables ${tree_wrapper:-} ./tree "$seed"
}

check "the driver builds" build driver.o -g0 -I"$top_srcdir/lib" -c "$trees/driver.c"
for compiler in "${compilers[@]}"; do
	command -v "${compiler%% *}" >/dev/null || { missing "trees from $compiler" "${compiler%% *}"; continue; }
	for level in ${tree_levels:--O0 -O1 -O2 -O3}; do
		for frames in -fomit-frame-pointer -fno-omit-frame-pointer; do
			check "$compiler $level $frames, seed $seed" try_tree "$compiler" "$level" "$frames"
			seed=$((seed + 1))
		done
	done
done
finish
