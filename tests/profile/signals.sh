#!/bin/bash
# The preloaded sampler takes a signal and some memory from the program, which must not notice.
# shellcheck source=tests/profile/common.sh
. "${top_srcdir:?}/tests/profile/common.sh"
program signals
program habits habits -Wl,-z,now

own_signals_work() {
	./signals && record --sampler preload -- ./signals && samples_within 60 140 ';main;with_own_handler'
}
check "the program's own SIGURG and SIGPROF work as without us" own_signals_work

# keeps HABIT [LEAST]: it works alone and under the sampler, which still takes that many samples.
keeps() {
	./habits "$1" && record --sampler preload -- ./habits "$1" && samples_within "${2:-0}" "$any" ";main;"
}
check "an alternate stack that no signal frame fits on" keeps small_stack 20
check "also one that was set by the system call" keeps unseen_small_stack 20
check "a fiber that no signal frame fits on, with a large alternate stack" keeps small_fiber 20
check "a handler that works on an alternate stack with room for itself alone" keeps work_on_small_stack
check "every action is reset, by sigset and by the system call" keeps resets 20
check "exec from a handler that blocks every signal" keeps exec_in_handler
check "waits in a handler that blocks every signal" keeps wait_in_handler
check "sigsuspend for the signal that the timers use" keeps wait_for_signal
check "every such wait ends by the program's own signal" keeps wait_all_the_time 20
check "a signalfd for SIGURG gets only the program's own" keeps signal_descriptor 20
check "a mask and an ignored signal survive posix_spawn and exec" keeps pass_on_settings 20
check "threads add no mapping" keeps many_threads
check "the address space stays small" keeps little_space 20
finish
