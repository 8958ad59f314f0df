#!/bin/bash
# node, Java and LuaJIT, against the stacks that they report of themselves and the calls that their programs make.
# shellcheck source=tests/runtimes/common.sh
. "${top_srcdir:?}/tests/runtimes/common.sh"
# shellcheck source=tests/support/fuzz.sh
. "$top_srcdir/tests/support/fuzz.sh"
need node java javac jcmd luajit gcore clang
export MALLOC_ARENA_MAX=1 # keeps cores small
small_java=(java -Xlog:disable -XX:+UseSerialGC -Xmx32m -XX:CompressedClassSpaceSize=8m -XX:ReservedCodeCacheSize=16m -cp .)
if ! may_trace; then
	skip "node and Java" "ptrace_scope forbids tracing"
	finish
fi

levels() {
	grep -oE 'level[A-Z][A-Za-z]*'
}

# has_own_levels ARGUMENT...
has_own_levels() {
	stacks "$@" >seen && grep levelWait seen && ! grep -v '^complete ' seen &&
		diff <(levels <said) <(grep levelWait seen | levels)
}

# node_agrees WARM_UP_CALLS OPTION...
node_agrees() {
	start node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null "${@:2}" "$here/levels.js" "$1" &&
		eventually has_own_levels "$pid"
}

core_agrees() {
	gcore -o core "$pid" >/dev/null && has_own_levels --core "core.$pid" && rm "core.$pid"
}

node_is_optimised() {
	node_agrees 20000 --no-turbo-inlining --no-concurrent-recompilation --interpreted-frames-native-stack &&
		grep '\*levelRecursive' seen && core_agrees
}

# The interpreter has one name for all methods. In place of getStackTrace, the two methods called park are running.
# Since Java 21 the JVM's cleaner parks too, with a timeout.
has_as_many_frames() {
	stacks "$pid" | grep Unsafe_Park | grep -v pthread_cond_timedwait | tee seen && grep -q '^complete ' seen &&
		[ "$(grep -o Interpreter seen | wc -l)" = $(($(tr -cd ';' <said | wc -c) + 1)) ]
}

java_interpreted_agrees() {
	javac -J-Xshare:auto -J-XX:TieredStopAtLevel=1 -d . "$here/Levels.java" "$here/Ring.java" &&
		start "${small_java[@]}" -Xint Levels && eventually has_as_many_frames
}

# levelOuter stays interpreted, so the stack passes from one kind of frame to the other and back.
java_compiled_agrees() {
	start "${small_java[@]}" -Xcomp -XX:-Inline -XX:CompileCommand=quiet -XX:CompileCommand='compileonly,Levels::*' \
		-XX:CompileCommand='exclude,Levels::levelOuter' -XX:TieredStopAtLevel=1 "$@" Levels &&
		sed -i 's/levelOuter//' said && eventually has_own_levels "$pid" && grep 'levelRecursive[^;]*;Interpreter;[^;]*main' seen
}

java_map_agrees() {
	java_compiled_agrees -XX:+PreserveFramePointer &&
		jcmd -J-XX:TieredStopAtLevel=1 "$pid" Compiler.perfmap && has_own_levels "$pid" && grep 'levelRecursive(int)' seen
}

java_core_agrees() {
	java_compiled_agrees && core_agrees
}

# folded COMMAND...
folded() {
	"$fastunwind" profile -o recording -- "$@" >/dev/null && "$fastunwind" report -f folded recording >stacks.folded
}

# Each method of Ring has one caller, and so little work that most samples fall into prologues and epilogues.
java_samples_have_true_callers() {
	folded "${small_java[@]}" -XX:-Inline -Xbatch Ring && awk -F '[; ]' '
		BEGIN { caller["Ring.second"] = "Ring.first"; caller["Ring.third"] = "Ring.second" }
		/Ring\.(first|second|third)/ {
			all += $NF
			whole += /(clone3?|start_thread|libc[^;]*);.*Ring\./ ? $NF : 0
			for (i = 2; i < NF; i++)
				if ($i in caller && $(i - 1) ~ /^Ring\./ && $(i - 1) != caller[$i]) { print; wrong++ }
		}
		END { print whole " of " all " are whole"; exit wrong || all < 50 || whole < 0.95 * all }' stacks.folded
}

# The same trace runs below three callers. Each has the frames that samples in the interpreter have there.
luajit_samples_are_whole() {
	folded luajit -joff "$here/traces.lua" && common_callers >interpreted && folded luajit "$here/traces.lua" &&
		grep -q 'generated.* [0-9][0-9][0-9]*$' stacks.folded && common_callers | tee compiled | diff interpreted - &&
		[ "$(grep -c __libc_start_main compiled)" = 3 ]
}

# Without their innermost frame, the stacks that have over a fifth of the samples.
common_callers() {
	sed -E 's/;[^;]* ([0-9]+)$/ \1/' stacks.folded |
		awk '{ all += $NF; count[$1] += $NF } END { for (stack in count) if (count[stack] > all / 5) print stack }' | sort
}

check "node, interpreted, equals Error().stack" node_agrees 0 --interpreted-frames-native-stack
check "node, optimised, equals Error().stack, and so does its core" node_is_optimised
check "Java, interpreted, has the frames of getStackTrace" java_interpreted_agrees
check "Java with frame pointers and a perf map equals getStackTrace" java_map_agrees
check "so does Java with no flag, and its core" java_core_agrees
if sanitized; then
	skip "samples of Java and LuaJIT" "a sanitizer's runtime must come first"
else
	check "samples of Java with no flag have their true callers" java_samples_have_true_callers
	check "samples in LuaJIT's traces are whole" luajit_samples_are_whole
	check "fuzzing HotSpot's code cache" fuzz code_cache caches "$top_srcdir"/tools/target/code_cache.c \
		"$top_srcdir"/tools/common/{memory,message,text}.c
fi
finish
