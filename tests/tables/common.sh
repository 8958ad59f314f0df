# shellcheck shell=bash
# Sourced by the scripts of this folder.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

# refused STATUS PATTERN ARGUMENT...: fastunwind ends with that status, and its message matches.
refused() {
	local expected=$1 pattern=$2 status=0
	shift 2
	"$fastunwind" "$@" 2>refusal || status=$?
	cat refusal
	[ "$status" = "$expected" ] && grep -q "^fastunwind: .*$pattern" refusal
}

# says PATTERN ARGUMENT...: fastunwind succeeds, and its output matches.
says() {
	local pattern=$1
	shift
	"$fastunwind" "$@" >said || { cat said; return 1; }
	grep -E -- "$pattern" said || { head -n 40 said; return 1; }
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# address_of FILE SYMBOL [OFFSET]: in hex.
address_of() {
	printf '%x\n' $((0x$(readelf -sW "$1" | awk -v name="$2" '$8 == name { print $2; exit }') + ${3:-0}))
}

# poke FILE OFFSET BYTES: BYTES may have printf's escapes.
poke() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# section_offset FILE SECTION
section_offset() {
	echo $((0x$(readelf -SW "$1" | sed 's/^.*\] *//' | awk -v name="$2" '$1 == name { print $4 }')))
}

# catches ELF TABLE ADDRESS HOW: verify finds one fault that was put into a table, and says where.
catches() {
	"$top_builddir/tests/tables/falsify" "$2" "$3" "$4" >false.fuw && "$fastunwind" dump false.fuw >/dev/null || return
	"$fastunwind" verify "$1" false.fuw >verdict
	local status=$?
	cat verdict
	[ $status = 1 ] && grep -q "^0x$3: the table has" verdict && grep -q ' 1 difference' verdict
}

# Leaves the table in real.fuw.
verifies_in_half_the_size() {
	says 'bytes \(([0-4]?[0-9])\.[0-9]% of' compile -o real.fuw "$1" && says '[0-9]{5} rows.* 0 differences' verify "$1" real.fuw &&
		! grep unchecked said
}

cat >app.c <<'END'
#include <stdio.h>
__attribute__((noinline)) int work(int n) { char text[400]; sprintf(text, "%d", n); return puts(text) + n; }
int main(int argc, char **argv) { return work(argc) < 0 && argv; }
END
