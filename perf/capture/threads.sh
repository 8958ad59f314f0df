#!/bin/bash
# First captures, memory for each thread, and a thread on every core, with 38 frames.
# shellcheck source=perf/capture/contest.sh
. "$(dirname "$0")/contest.sh"

build_contest threads threads.c "$sources/descend.c" -fno-omit-frame-pointer
./threads >"$REPORT" || exit 2
note_each "a process's first capture" process us
note_each "a thread's first capture" thread us
note_each "memory for each thread" memory "KiB resident"
note_each "1 thread" one_core "million captures a second"
note_each "$(nproc) threads" all_cores "million captures a second"
finish
