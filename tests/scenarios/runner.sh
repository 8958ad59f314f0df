# shellcheck shell=bash
# Sourced after tap.sh. Builds and runs the programs in cases/, with CC, CXX, CFLAGS and LDFLAGS, against the library
# in built_libs. To try another set-up, set those or the variables below, and call run_scenarios again.
#
#   scenario_adapter  fastunwind, backtrace or unw_backtrace: the call under test (harness/adapter.h)
#   scenario_libs     how to link that call
#   scenario_wrapper  words that go before each program, such as an emulator
#   scenario_has_keys when not empty, that emulator has protection keys
#   scenario_preload  a library for LD_PRELOAD
#   scenario_lacks    features that the set-up does not have, beyond those that are detected
#   scenario_label    goes before the name of each test
#   scenario_tables   when not empty, each case runs again with tables for itself and its libraries
#   scenario_variant  more arguments for linking each program, such as -static
#   scenario_loader   one more argument for linking all but static programs
#   scenario_folders  an array of the folders that hold cases
#   scenario_repeats  how many times each program runs
#   scenario_seconds  after which a program counts as hung
#
# A case may have these lines:
#
#   // needs: FEATURE...             see explain_lack
#   // flags: WORD...                more arguments for the compiler
#   // aarch64: WORD...              the same, there only: a frame record does not give the stack pointer
#   // variant: WORD...              it is built and run once for each such line, with these arguments too
#   // plugin: NAME SOURCE WORD...   builds NAME.so from plugins/SOURCE
#   // prepare: COMMAND              makes more input
#   // env: NAME=VALUE...
#   // once                          tables would change nothing, so it is not run with them
scenarios=${top_srcdir:?}/tests/scenarios
: "${scenario_adapter:=fastunwind}" "${scenario_libs=-lfastunwind}" "${scenario_wrapper:=}" "${scenario_lacks:=}"
: "${scenario_label:=}" "${scenario_tables:=}" "${scenario_repeats:=1}" "${scenario_variant:=}"
scenario_folders=("$scenarios/cases")

explain_lack() {
	case $1 in
	aarch64) echo "applies to AArch64 only" ;;
	new-glibc) echo "needs glibc 2.35" ;;
	api) echo "needs more of fastunwind.h than the drop-in has" ;;
	c++) echo "needs a C++ compiler for the target" ;;
	glibc) echo "needs glibc" ;;
	keys) echo "needs a processor with protection keys, as .ci/x86-64-kernel emulates" ;;
	late-tls) echo "musl has no static TLS for a library that is loaded later" ;;
	native) echo "an emulator has no seccomp, and maps memory in its own way" ;;
	no-static-tls) echo "applies to --disable-static-tls only" ;;
	plain) echo "a sanitizer changes the stack, the heap or the system calls" ;;
	static) echo "needs a static library" ;;
	step) echo "needs x86-64's trap flag, and code without a sanitizer" ;;
	tool) echo "needs the fastunwind command" ;;
	*) echo "needs $1" ;;
	esac
}

# shellcheck disable=SC2086 # these variables hold several words
detect_lacks() {
	local macros
	macros=$(echo '#include <limits.h>' | $CC $CFLAGS -dM -E -)
	[ "$scenario_adapter" = fastunwind ] || echo api
	[ -n "${CXX:-}" ] || echo c++
	[[ $macros == *__GLIBC__* ]] || echo glibc new-glibc
	[[ $macros == *__aarch64__* ]] || echo aarch64
	[[ $macros == *__x86_64__* ]] || echo step
	[ -z "$scenario_wrapper" ] || echo native step
	[ -n "${scenario_has_keys:-}" ] || { [[ $macros == *__x86_64__* ]] && grep -qw ospke /proc/cpuinfo; } || echo keys
	if ! grep -qs '^#define FUW_NO_STATIC_TLS' "${built_libs:?}/../../config.h"; then
		echo no-static-tls
		[[ $macros == *__GLIBC__* ]] || echo late-tls
	fi
	! sanitized || echo plain step
	[ -e "$built_libs/libfastunwind.a" ] || echo static
	[ -x "${fastunwind:?}" ] || echo tool
}

# scenario_cc ARGUMENT...
# shellcheck disable=SC2086
scenario_cc() {
	${compiler:-$CC} $CFLAGS -O2 -g0 -fomit-frame-pointer -fno-optimize-sibling-calls -fasynchronous-unwind-tables \
		-Wall -Wextra -pthread -D_GNU_SOURCE "-DADAPTER_$scenario_adapter" -I"$top_srcdir/lib/include" \
		-I"$top_srcdir/lib" -I"$top_srcdir" "$@"
}

# scenario_link OUTPUT ARGUMENT...
# shellcheck disable=SC2086
scenario_link() {
	local search=("-Wl,-rpath,$built_libs" ${scenario_loader:+"$scenario_loader"})
	[[ " $* " != *" -static"* ]] || search=()
	scenario_cc -Wl,-z,now,--as-needed -o "$@" $LDFLAGS -L"$built_libs" "${search[@]}" $scenario_libs -ldl
}

build_harness() {
	local sources=(judge.c checks.c late.c process.c load.c filter.c long_chain.S "$machine.S") defines=()
	[[ $lacks == *" step "* ]] || sources+=(step.c)
	[[ $CFLAGS != *-fsanitize=*address* ]] || defines=(-DSANITIZED)
	cd "$harness" && scenario_cc -c "${sources[@]/#/$scenarios/harness/}" && ar rcs harness.a ./*.o &&
		scenario_cc "${defines[@]}" -c "$scenarios/harness/heap.c" &&
		scenario_cc -DWRAPPED -c "$scenarios/harness/heap.c" -o wrapped.o
}

# case_lines KEY: what follows `// KEY:` in the case.
case_lines() {
	sed -n "s|^// $1: ||p" "$source"
}

# shellcheck disable=SC2046,SC2086 # the lines of a case hold several words
build_case() {
	local variant="$1 $scenario_variant" name file words compiler='' heap=("$harness/heap.o")
	while read -r name file words; do
		[[ $file != *.cc ]] || compiler=$CXX
		scenario_link "$name.so" -shared -fPIC -fno-sanitize=all "$scenarios/plugins/$file" $words || return
		compiler=''
	done < <(case_lines plugin)
	if [[ $variant == *-static* ]]; then
		heap=("$harness/wrapped.o" "-Wl$(printf ,--wrap=%s malloc calloc realloc free memalign aligned_alloc \
			posix_memalign valloc pvalloc)")
	fi
	scenario_link case "$source" $(case_lines flags) $(case_lines "$machine") $variant "${heap[@]}" "$harness/harness.a" || return
	bash -ec "$(case_lines prepare)"
}

# run_case [NAME=VALUE...]
# shellcheck disable=SC2046,SC2086
run_case() {
	local run
	ulimit -c 0
	[ -z "${scenario_preload:-}" ] || set -- "$@" LD_PRELOAD="$scenario_preload"
	for ((run = 0; run < scenario_repeats; run++)); do
		timeout -s KILL "${scenario_seconds:-300}" env "$@" $(case_lines env) $scenario_wrapper ./case </dev/null >output
		local status=$?
		[ $status -eq 0 ] && [ "$(tail -n 1 output)" = pass ] && continue
		cat output
		echo "exit status $status (137: it hung)"
		return 1
	done
}

try_case() {
	cd "$(mktemp -d "$harness/case.XXXX")" && build_case "$1" && run_case || return
	[ -n "$scenario_tables" ] && ! grep -qx '// once' "$source" || return 0
	echo "with tables:"
	"$fastunwind" compile --deps --dir "$harness/tables" ./case >/dev/null && run_case FASTUNWIND_PATH="$harness/tables"
}

# run_scenarios [NAME...]: a test for each case named, or for all.
run_scenarios() {
	local harness machine lacks source name feature variant variants
	harness=$(mktemp -d "${scratch:?}/scenarios.XXXX")
	machine=$($CC -dumpmachine | cut -d- -f1)
	lacks=" $scenario_lacks $(detect_lacks | tr '\n' ' ')"
	[[ $lacks != *" tool "* ]] || local scenario_tables=''
	check "${scenario_label}the harness builds" build_harness
	# shellcheck disable=SC2046 # names are single words
	[ $# -gt 0 ] || set -- $(find "${scenario_folders[@]}" -name '*.c' -printf '%f\n' | sort)
	for name in "$@"; do
		name=${name##*/} name=${name%.c}
		source=$(find "${scenario_folders[@]}" -name "$name.c")
		for feature in $(case_lines needs); do
			[[ $lacks == *" $feature "* ]] || continue
			skip "$scenario_label$name" "$(explain_lack "$feature")"
			continue 2
		done
		mapfile -t variants < <(case_lines variant)
		for variant in "${variants[@]:-}"; do
			check "$scenario_label$name${variant:+ ($variant)}" try_case "$variant"
		done
	done
}
