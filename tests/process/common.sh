# shellcheck shell=bash
# Sourced after tap.sh by the tests of `fastunwind stack`. The subject is built without sanitizers, which add frames.
need gcc jq
here=${top_srcdir:?}/tests/process
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0
ulimit -Sc 0

ptrace_scope=$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)

# Ends the script unless a process that allows it can be traced.
need_tracing() {
	((ptrace_scope > (EUID ? 1 : 2))) || return 0
	skip "${0##*/}" "ptrace_scope is $ptrace_scope"
	finish
}

# subject_as OUTPUT OPTION...
subject_as() {
	gcc -O2 -g -D_GNU_SOURCE -pthread "${@:2}" "$here/subject.c" -o "$1" -ldl
}

# plugin_as OUTPUT ROOM OPTION...
plugin_as() {
	gcc -O2 -shared -fPIC -DROOM="$2" "${@:3}" "$here/plugin.c" -o "$1"
}

# eventually COMMAND...
eventually() {
	local tries
	for ((tries = 0; tries < 1500; tries++)); do
		"$@" && return
		sleep 0.02
	done
	echo "never true: $*" && return 1
}

# launch COMMAND...: starts a subject, sets pid and waits until it is ready. It ends with the check.
launch() {
	: >said
	"$@" >said &
	pid=$!
	trap 'kill -KILL "$pid" 2>/dev/null' EXIT
	eventually grep -q '^ready' said
}

# all_are LETTERS: the state of each of the subject's threads is among those.
all_are() {
	! grep -h '^State:' /proc/"$pid"/task/*/status | grep -v "^State:.[$1]"
}

# launch_still COMMAND...: also waits until every thread stands.
launch_still() {
	launch "$@" && eventually grep -q "^truth $pid " said && eventually all_are S >/dev/null
}

# Has gdb write the core of the subject to the file `dumped`. It would hang on a library that is named /proc/self/fd/N.
dump_by_gdb() {
	gdb -batch -nx --readnever -iex 'set sysroot /nonexistent' -p "$pid" -ex 'gcore dumped' >gdb.log 2>&1 </dev/null
}

# look ARGUMENT...: the JSON goes to the file `seen`, and warnings to `warned`.
look() {
	"${fastunwind:?}" stack --json --names-only "$@" >seen 2>warned || { cat warned && return 1; }
}

# holds FILTER: of that JSON.
holds() {
	jq -e "$1" seen >/dev/null || { echo "not true: $1" && head -c 3000 seen && cat warned && return 1; }
}

# Each stack that a thread announced is complete, and ends with the callers that backtrace(3) gave.
is_true() {
	jq -r '.stacks[] | select(.stop == "complete") | "\(.threads[].tid) \([.frames[].address] | join(" "))"' seen >stacks
	awk 'NR == FNR { stack[$1] = $0; next }
		$1 == "truth" {
			ours = stack[$2]; seen++; sub(/^truth [0-9]*/, "")
			if (substr(ours, length(ours) - length($0) + 1) != $0) { print "wanted" $0 "\ngot " ours; bad = 1 }
		}
		END { exit bad || !seen }' stacks said
}

# has_calls FUNCTION...: some complete stack has these, one after another.
has_calls() {
	holds "any(.stacks[]; .stop == \"complete\" and ([.frames[].functions[] | .function // \"?\"] | join(\" \") | contains(\"$*\")))"
}

# refuses STATUS PATTERN ARGUMENT...
refuses() {
	local status=0
	"${runner[@]}" "$fastunwind" stack "${@:3}" >printed 2>warned || status=$?
	cat warned
	[ "$status" = "$1" ] && [ ! -s printed ] && grep -q "$2" warned
}
runner=()
