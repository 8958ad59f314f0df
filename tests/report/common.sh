# shellcheck shell=bash disable=SC2034 # the scripts that source this use its variables
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"

synthesize=${top_builddir:?}/tests/report/synthesize
cpu=$top_srcdir/tests/fixtures/recording-v1-cpu.rec
heap=$top_srcdir/tests/fixtures/recording-v1-heap.rec
threads=$top_srcdir/tests/fixtures/recording-v2-threads.rec
late=$top_srcdir/tests/fixtures/recording-v2-heap.rec
for name in rebuilt early sampled; do "$synthesize" $name >$name.rec; done
"$synthesize" hostile >hostile.rec

report() {
	"$fastunwind" report "$@"
}

# holds TEXT: standard input has it, whatever the runs of spaces.
holds() {
	tr -s ' ' | tee /dev/stderr | grep -F -- "$1" >/dev/null
}

has_no_controls() {
	! LC_ALL=C grep -a -E $'[\x01-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]' "$1" && iconv -f UTF-8 -t UTF-8 "$1" >/dev/null
}
