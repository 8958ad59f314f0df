#!/bin/bash
# Signals reach the program as they do alone, and none costs the recording.
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=tests/harmless/common.sh
. "${top_srcdir:?}/tests/harmless/common.sh"
build_subject

arrives_once() {
	words_of "$1"
	timeout -s KILL "$patience" ./subject signal_job "$2" "${words[@]}" ./subject count_signals
}
for_each "a signal to the process group arrives once" arrives_once group
check "so it does when we lead the session" arrives_once run session
check "a signal to us alone is passed on" arrives_once run leader
check "profile, by its own choice of sampler: a signal to the group arrives once" arrives_once profile-auto group

keeps_recording() {
	words_of "$1"
	rm -f out.rec
	timeout -s KILL "$patience" ./subject pester "${words[@]}" ./subject count_signals && "$fastunwind" report out.rec
}
check "heap: a stream of signals leaves a recording" keeps_recording heap
check "profile: a stream of signals leaves a recording" keeps_recording profile
check "so it does with profile's own choice of sampler" keeps_recording profile-auto

for_each "a blocked signal stays pending" under ./subject wait_for_each
for_each "and arrives once when it is let in" under ./subject let_each_in
for_each "the mask and the odd ignored signals survive exec" alike ./subject pass_signals_on 1
check "run: so do the even ones" alike run ./subject pass_signals_on 0
check "profile: so do the even ones" alike profile ./subject pass_signals_on 0
finish
