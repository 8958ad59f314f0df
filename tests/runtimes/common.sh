# shellcheck shell=bash
# Sourced by the tests of this folder, in place of tap.sh.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
export here=$top_srcdir/tests/runtimes
need jq
if [ "$(uname -m)" != x86_64 ]; then
	skip "${0##*/}" "needs x86-64"
	finish
fi

may_trace() {
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ]
}

# start COMMAND...: sets pid, and waits until the program has printed a line into `said` and its first thread sleeps.
start() {
	local tries
	: >said
	"$@" >said &
	pid=$!
	trap 'kill -KILL "$pid"; rm -f "/tmp/perf-$pid.map"' EXIT
	for ((tries = 0; tries < 3000; tries++)); do
		[ -s said ] && grep -q '^State:.S' "/proc/$pid/status" && return
		sleep 0.02
	done
	return 1
}

# stacks ARGUMENT...: a line for each stack, of how it ended and its functions from the innermost on.
stacks() {
	"$fastunwind" stack --json --names-only "$@" |
		jq -r '.stacks[] | "\(.stop) \([.frames[] | .functions[-1].function // "?"] | join(";"))"'
}

# eventually COMMAND...: the program may not yet have reached the call in which it waits.
eventually() {
	local tries
	for ((tries = 0; tries < 20; tries++)); do
		"$@" >attempt 2>&1 && return
		sleep 0.1
	done
	cat attempt
	return 1
}
