#!/bin/bash
# What run, heap and profile share: the command must behave as it does alone.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own words; check calls the functions
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/crash/expect.sh
. "$top_srcdir/tests/crash/expect.sh"
if sanitized; then
	skip "launching" "a sanitizer's runtime cannot follow a preloaded library that uses it"
	finish
fi
need perl

# runs END PATTERN COMMAND...: the pattern is for standard error, which an empty one wants empty.
runs() {
	ends "$1" "$fastunwind" run "${@:3}" && if [ -n "$2" ]; then says "$2"; else [ ! -s err ]; fi
}

streams() {
	echo in | runs 5 '^to err$' sh -c 'cat; echo "$0"; echo to err >&2; exit 5' '-o x' && [ "$(cat out)" = $'in\n-o x' ]
}
check "streams, arguments and status" streams
check "the status 139 is not a crash" runs 139 '' sh -c 'exit 139'
check "death by another signal" runs TERM '' sh -c 'kill $$'

# alike SETUP COMMAND...: the output is the same with and without us.
alike() {
	perl -MPOSIX -e "$1; exec @ARGV" "${@:2}" >alone &&
		perl -MPOSIX -e "$1; exec @ARGV" "$fastunwind" run "${@:2}" | diff alone -
}
check "descriptors" alike 'POSIX::close(0)' ls /proc/self/fd
check "blocked and ignored signals" alike \
	'$SIG{$_} = "IGNORE" for qw(CHLD HUP ABRT); sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGUSR1))' \
	grep -E '^Sig(Blk|Ign)' /proc/self/status

passes_on() {
	mkfifo ready
	"$fastunwind" run perl -e '$SIG{TERM} = sub { exit 9 }; open F, ">ready"; close F; sleep 1 for 1..60' &
	cat ready
	kill $!
	wait $!
	[ $? = 9 ]
}
check "a signal is passed on" passes_on

keeps_preload() {
	LD_PRELOAD=libm.so.6 runs 0 '' printenv LD_PRELOAD && grep -q ':libm.so.6$' out
}
check "the user's LD_PRELOAD is kept" keeps_preload

touch plain
printf '#!/nonexistent/shell\n' >orphan
printf '#!%s/static\n' "$PWD" >script
chmod +x orphan script
echo 'int main(void) { return 4; }' | $CC -static -xc - -o static
check "no command" runs 2 'no command'
check "a command that is not there" runs 127 'not found' ./nothing
check "a file that is not executable" runs 126 'cannot run ./plain' ./plain
check "a missing interpreter" runs 127 interpreter ./orphan
check "an output file that cannot be made" runs 1 'cannot write to no/file' -o no/file true
check "a static program runs, with a warning" runs 4 'statically linked.*will not be reported' ./static
check "a script for a static program" runs 4 'is run by .*static, which is statically linked' ./script

cp /bin/true privileged
if chown 65534 privileged 2>/dev/null; then chmod u+s privileged; else ln -sf "$(command -v mount)" privileged; fi
if [ ! -u privileged ] || grep -q '^NoNewPrivs:.1' /proc/self/status || findmnt -no OPTIONS -T privileged | grep -q nosuid; then
	skip "a set-uid program runs, with a warning" "set-uid has no effect here"
else
	check "a set-uid program runs, with a warning" runs 0 'is set-uid.*will not be reported' ./privileged --version
fi

moved() {
	local tree="$PWD/my tree: \$1"
	mkdir -p "$tree/tools/preload/crash/.libs" "$tree/lib/.libs"
	cp "$fastunwind" "$tree/tools"
	cp "$top_builddir/tools/preload/crash/.libs/libfastunwind-crash.so" "$tree/tools/preload/crash/.libs"
	cp "$built_libs/libfastunwind.so.1" "$tree/lib/.libs"
	XDG_RUNTIME_DIR=$PWD ends 0 "$tree/tools/fastunwind" run cat /proc/self/maps && [ ! -s err ] &&
		[ "$(grep -o '/.*libfastunwind.*' out | sort -u | grep -cF "$tree")" = 2 ]
}
check "a tree that was moved to a path which LD_PRELOAD cannot hold" moved
finish
