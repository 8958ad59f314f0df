#!/bin/bash
# A child that cannot be served runs as it does alone, and a note says why.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own words; check calls the functions
# shellcheck source=tests/harmless/common.sh
. "${top_srcdir:?}/tests/harmless/common.sh"
echo 'int puts(const char *); char *getenv(const char *);
int main(void) { return puts(getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : "none") < 0; }' >show.c
$CC -static show.c -o static

# notes TOOL PATTERN COMMAND...
notes() {
	under "$1" "${@:3}" && cat err && grep -qE "$2" err
}

if command -v musl-gcc >/dev/null; then
	musl-gcc show.c -o musl
	printf '#!%s/musl\n' "$PWD" >script
	chmod +x script
	runs_musl() {
		alike "$1" sh -c './musl; ./script; PATH=. /usr/bin/env musl' && cat err &&
			grep -q 'musl was not .*another C library' err
	}
	for_each "a musl program runs, with a note" runs_musl
	check "run: so it does as the command itself" alike run ./musl
else
	missing "a musl program runs, with a note" musl-tools
fi

sysroot=${OLD_GLIBC:-$top_srcdir/build/glibc-2.17}/x86_64-conda-linux-gnu/sysroot
if [ "$(uname -m)" != x86_64 ]; then
	skip "a program with an older glibc runs, with a note" "that glibc is for x86-64"
elif [ -d "$sysroot" ]; then
	gcc --sysroot="$sysroot" -B"$sysroot/usr/lib64" -L"$sysroot/usr/lib64" -L"$sysroot/lib64" show.c -o old \
		"-Wl,--dynamic-linker=$sysroot/lib64/ld-linux-x86-64.so.2,-rpath,$sysroot/lib64"
	runs_old() {
		alike "$1" sh -c './old && "$0/lib64/ld-2.17.so" ./old' "$sysroot" && cat err &&
			grep -q 'old was not .*an older glibc' err && grep -q 'ld-2.17.so was not .*an older glibc' err
	}
	for_each "a program with an older glibc runs, with a note" runs_old
else
	missing "a program with an older glibc runs, with a note" "the sysroot that .ci/sysroot downloads"
fi

check "a static child has a note" notes heap './static was not traced: it is statically linked' sh -c './static; :'
check "so has one without our variables" notes heap 'true was not traced: .*without our LD_PRELOAD' env -i /bin/true
check "and one under a tight limit" notes heap 'was not traced: .*ulimit -f' sh -c 'ulimit -f 1; (:); :'

is_traced() {
	under heap "$@" && cat err && ! grep -q 'not traced' err && "$fastunwind" report -f json out.rec | grep -q 'sleep 0.01'
}
check "a child under looser limits is traced" is_traced sh -c 'exec 3>&- 4>&-; ulimit -f 2000; ulimit -S -n 5; sleep 0.01; :'
if unshare -Urnm true 2>/dev/null; then
	check "a child in another network namespace is traced" is_traced unshare -Urn sleep 0.01
	check "one that cannot see /tmp either has a note" notes heap 'true was not traced: it (did not reach|could not read)' \
		unshare -Urnm sh -c 'mount -t tmpfs none /tmp && exec /bin/true'
	hides_libraries() {
		under "$1" unshare -Urm sh -c 'mount -t tmpfs none "$0" && exec printenv LD_PRELOAD' "$top_builddir/lib"
		cat err && grep -q 'could not read our libraries' err && ! grep -q 'ld.so' err
	}
	check "a child that cannot see our libraries starts without them" hides_libraries run
else
	skip "namespaces" "none can be made"
fi

$CC "$top_srcdir/tests/harmless/sandboxed.c" -o sandboxed -ldl
survives_filters() {
	local fate
	for fate in kill trap fail; do
		alike "$1" ./sandboxed "$fate" && cat err && { [ "$1" = run ] || grep 'echo was not traced' err; } || return
	done
	alike "$1" ./sandboxed allow && ! grep 'not traced' err
}
for_each "a seccomp filter that forbids our calls costs only the tracing" survives_filters

daemon=(sh -c 'setsid sh -c "read -r _ <gate; exec sleep 0.01" >/dev/null 2>&1 &')
mkfifo gate
suggests_following() {
	notes heap 'add --follow' sh -c '(echo >up; read -r _ <gate) >/dev/null 2>&1 & read -r _ <up'
	local status=$?
	echo >gate
	return "$status"
}
mkfifo up
check "a daemon is pointed out" suggests_following

follows() {
	"$fastunwind" heap --follow -o out.rec -- "${daemon[@]}" &
	echo >gate
	wait $! && "$fastunwind" report -f json out.rec | grep -q '"sleep 0.01'
}
check "--follow records a daemon to its end" follows
finish
