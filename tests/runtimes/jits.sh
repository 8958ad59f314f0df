#!/bin/bash
# `stack` on node and on Java, against the stacks that they report of themselves.
# shellcheck source=tests/runtimes/common.sh
. "${top_srcdir:?}/tests/runtimes/common.sh"
need node java javac jcmd
if ! may_trace; then
	skip "node and Java" "ptrace_scope forbids tracing"
	finish
fi

levels() {
	grep -oE 'level[A-Z][A-Za-z]*'
}

has_own_levels() {
	stacks "$pid" >seen && grep levelWait seen && ! grep -v '^complete ' seen &&
		diff <(levels <said) <(grep levelWait seen | levels)
}

# node_agrees WARM_UP_CALLS OPTION...
node_agrees() {
	start node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null "${@:2}" "$here/levels.js" "$1" &&
		eventually has_own_levels
}

node_is_optimised() {
	node_agrees 20000 --no-turbo-inlining --no-concurrent-recompilation --interpreted-frames-native-stack &&
		grep '\*levelRecursive' seen
}

start_java() {
	start java -XX:+PreserveFramePointer -XX:+UseSerialGC -Xmx32m "$@" -cp . Levels && jcmd "$pid" Compiler.perfmap
}

# The interpreter has one name for all methods. In place of getStackTrace, the two methods called park are running.
has_as_many_frames() {
	stacks "$pid" | grep Unsafe_Park | tee seen && grep -q '^complete ' seen &&
		[ "$(grep -o Interpreter seen | wc -l)" = $(($(tr -cd ';' <said | wc -c) + 1)) ]
}

java_interpreted_agrees() {
	javac -J-Xshare:auto -J-XX:TieredStopAtLevel=1 -d . "$here/Levels.java" && start_java -Xint && eventually has_as_many_frames
}

# levelOuter stays interpreted, so the stack passes from one kind of frame to the other and back.
java_compiled_agrees() {
	start_java -Xcomp -XX:-Inline -XX:CompileCommand=quiet -XX:CompileCommand='compileonly,Levels::*' \
		-XX:CompileCommand='exclude,Levels::levelOuter' -XX:TieredStopAtLevel=1 &&
		sed -i 's/levelOuter//' said && eventually has_own_levels && grep 'levelRecursive[^;]*;Interpreter;[^;]*main' seen
}

check "node, interpreted, equals Error().stack" node_agrees 0 --interpreted-frames-native-stack
check "node, optimised, equals Error().stack" node_is_optimised
check "Java, interpreted, has the frames of getStackTrace" java_interpreted_agrees
check "Java, compiled and interpreted by turns, equals getStackTrace" java_compiled_agrees
finish
