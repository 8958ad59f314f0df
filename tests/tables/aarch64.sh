#!/bin/bash
# Tables of AArch64 files, made on any machine.
# shellcheck source=tests/tables/common.sh disable=SC2317 # check calls the functions
. "${top_srcdir:?}/tests/tables/common.sh"
cross=aarch64-linux-gnu
need $cross-gcc $cross-readelf python3

for name in libc.so.6 libstdc++.so.6; do
	path=$($cross-gcc -print-file-name=$name)
	if [ -e "$path" ]; then
		check "$name has a table of under half the size that verifies" verifies_in_half_the_size "$path"
	else
		missing "$name for AArch64" libstdc++6-arm64-cross
	fi
done

cat >scalable.c <<'END'
#include <arm_sve.h>
void use(svint32_t *);
void scalable(void) { svint32_t v = svdup_s32(1); use(&v); }
END
as_readelf() {
	"$cross-gcc" -O2 -shared -fPIC -march=armv8.2-a+sve -mbranch-protection="$1" -I"$top_srcdir/lib" -I"$top_srcdir/lib/include" \
		"$top_srcdir/lib/core/cfi/entry.c" scalable.c -o "$1.so" && says . compile -o "$1.fuw" "$1.so" &&
		python3 "$top_srcdir/tests/tables/readelf_rows.py" <("$cross-readelf" -wF "$1.so") <("$cross-readelf" -wf "$1.so") \
			<("$fastunwind" dump "$1.fuw")
}
first_signed() { "$fastunwind" dump "$1.fuw" | sed -n 's/^0*\([0-9a-f]*\)-.*\] signed$/\1/p' | head -n 1; }

check "rules with the A key, and of an SVE frame, are those of readelf" as_readelf standard
check "and of libdwarf" says '[0-9]{2} rows.* 0 differences' verify standard.so standard.fuw
check "verify catches a lost signature" catches standard.so standard.fuw "$(first_signed standard)" flag=4
check "rules with the B key are those of readelf" as_readelf pac-ret+b-key
check "verify counts as unchecked what libdwarf cannot read" says '0 differences; [0-9]+ functions unchecked' verify pac-ret+b-key.so pac-ret+b-key.fuw
check "and still catches a wrong rule there" catches pac-ret+b-key.so pac-ret+b-key.fuw "$(first_signed pac-ret+b-key)" cfa

cross_dependencies() {
	"$cross-gcc" app.c -o app && says '^total: 3 compiled' compile --deps --sysroot "/usr/$cross" --dir tables app
}
if [ -e "/usr/$cross/lib/libc.so.6" ]; then
	check "--deps finds the cross toolchain's libraries" cross_dependencies
else
	missing "--deps for AArch64" libc6-arm64-cross
fi
finish
