#!/bin/bash
# CPython's own tests of signals, processes and threads give the same results alone and under each tool.
# By default a part of them runs. CPYTHON_TESTS=all runs them all, which takes some minutes.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/harmless/common.sh
. "${top_srcdir:?}/tests/harmless/common.sh"
python=/usr/bin/python3
if ! "$python" -c 'import test.test_subprocess' 2>/dev/null; then
	missing "CPython's tests" libpython3-testsuite
	finish
fi

suite=(test_signal test_subprocess test_threading test_os)
if [ "${CPYTHON_TESTS:-}" = all ]; then
	patience=3000
else
	for pattern in 'PosixTests.*' 'PendingSignalsTests.test_pthread_sigmask*' 'PendingSignalsTests.test_sigpending*' \
		'RaiseSignalTest.*' 'POSIXProcessTestCase.test_restore_signals' 'POSIXProcessTestCase.test_close_fds' \
		'POSIXProcessTestCase.test_send_signal' 'POSIXProcessTestCase.test_run_abort' '*.ProcessTestCase.test_env' \
		'ThreadTests.test_various_ops_small_stack' 'ThreadTests.test_main_thread_after_fork*' 'ExecTests.*' \
		'FDInheritanceTests.*' 'SpawnTests.test_spawnv*'; do
		suite+=(-m "*.${pattern#\*.}")
	done
fi

# results: a line for each test, with its outcome.
results() {
	"$python" - "$1" <<'END'
import sys, xml.etree.ElementTree as tree
for case in sorted(tree.parse(sys.argv[1]).iter("testcase"), key=lambda case: case.get("name")):
    print(case.get("name"), *sorted({part.tag for part in case} - {"system-out", "system-err"}))
END
}

# The suite mostly sleeps, so the runs share the time. A shell would have its background jobs ignore SIGINT.
for tool in alone "${tools[@]}"; do
	mkdir "$tool"
	(
		cd "$tool" || exit
		words=()
		[ "$tool" = alone ] || words_of "$tool"
		exec timeout -s KILL "$patience" env --default-signal "${words[@]}" \
			"$python" -m test --junit-xml "$PWD/results.xml" "${suite[@]}" >log 2>&1
	) &
done
wait

runs_alone() {
	tail alone/log
	results alone/results.xml >expected && (($(grep -cv ' ' expected) > 30))
}
check "the suite runs alone" runs_alone
echo "# $(grep -cv ' ' expected) of $(wc -l <expected) tests pass alone"

gives_same_results() {
	tail -n 50 "$1/log"
	results "$1/results.xml" | diff expected -
}
for_each "the same tests pass, fail and are skipped" gives_same_results
finish
