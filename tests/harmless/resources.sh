#!/bin/bash
# The program gets its tables and names, keeps its memory, and can let go of its pipes and files.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own words; check calls the functions
# shellcheck source=tests/harmless/common.sh
. "${top_srcdir:?}/tests/harmless/common.sh"
build_subject
cat >work.c <<'END'
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static void *volatile sink;
static __attribute__((noinline)) void inner_step(const char *job)
{
	if (*job == 'r')
		*(volatile int *)sink = 1;
	for (const clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
		for (int i = 0; i < 20000; i++)
			sink = i % 1000 ? sink : malloc(1);
}
void *outer_step(const char *job)
{
	/* The job "wait" goes on until a snapshot has shown a whole stack. */
	do
		inner_step(job);
	while (*job == 'w' && access("seen", F_OK) != 0 && usleep(20000) == 0);
	return sink;
}
END
$CC -O2 -g -shared -fPIC -Wl,--build-id work.c -o work.so
$CC -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables -shared -fPIC -Wl,--build-id work.c -o bare.so

# A frame that was found by the fallback would lack its caller.
takes_up_table() {
	local tries
	words_of "$1"
	rm -rf seen "$XDG_CACHE_HOME"/fastunwind/tables/"$(readelf -n bare.so | sed -n 's/.*Build ID: //p')"*
	"${words[@]}" ./subject load ./bare.so wait &
	for ((tries = 0; tries < 2 * patience; tries++)); do
		sleep 0.2
		"$fastunwind" report -f folded "$("$fastunwind" "$1" --snapshot $!)" | grep ';main;.*;outer_step;inner_step' && break
	done
	touch seen
	wait $! && ((tries < 2 * patience))
}
check "heap: a table that was compiled in the background is taken up" takes_up_table heap
check "profile: a table that was compiled in the background is taken up" takes_up_table profile

# names TOOL COMMAND...: the tool's name is the job.
names() {
	under "$@" "$1"
	shows_inner_step "$1"
}
shows_inner_step() {
	if [ "$1" = run ]; then cat out.rec; else "$fastunwind" report -f folded out.rec; fi | grep inner_step
}
for_each "a library in a memfd is named" names ./subject load_nameless memfd
for_each "a library that is deleted at once is named" names ./subject load_nameless file

mkdir box
if unshare -Urm mount -t tmpfs none box 2>/dev/null; then
	# There, /proc/PID/map_files is closed to us, as it is to an ordinary user.
	names_unprivileged() {
		words_of "$1"
		rm -f out.rec
		unshare -Ur "${words[@]}" ./subject load_nameless file "$1"
		shows_inner_step "$1"
	}
	for_each "a deleted library is named without privileges" names_unprivileged
	for_each "a library in another mount namespace is named" names unshare -Urm sh -c \
		'mount -t tmpfs none box && cp work.so box && exec ./subject load box/work.so "$0"'
	unmounts() {
		words_of "$1"
		unshare -Urm "${words[@]}" sh -c \
			'mount -t tmpfs none box && cp work.so box && ./subject load box/work.so go && umount box'
	}
	for_each "a file system can be unmounted once its library is out of use" unmounts
	leaves_folder() {
		words_of "$1"
		unshare -Urm sh -c 'mount -t tmpfs none box && cd box && exec "$@"' - "${words[@]}" \
			sh -c 'cd .. && for i in $(seq 100); do umount box && exit; sleep 0.1; done; false'
	}
	check "so can the one that the command started in" leaves_folder heap
else
	skip "mount namespaces" "none can be made"
fi

# The command goes on until the reader of its output has seen the end.
ends_pipe() {
	rm -f ended
	mkfifo ended
	words_of "$1"
	(exec "${words[@]}" sh -c 'exec >&- 3>&-; read -r _ <ended' 3>&1 2>err) | { timeout "$patience" cat && echo >ended; } ||
		{ echo >ended; false; }
}
for_each "a pipe ends when the program closes it" ends_pipe
check "so it does with profile's own choice of sampler" ends_pipe profile-auto

# differs_by TOOL LIMIT COMMAND...: the number that it prints is within the limit of what it prints alone.
differs_by() {
	local alone with_us
	alone=$("${@:3}") && with_us=$(under "$1" "${@:3}") || return
	echo "alone: $alone; with us: $with_us"
	((with_us - alone <= $2 && alone - with_us <= $2))
}
for_each "400 threads add few mappings" differs_by 60 ./subject start_threads

keeps_room() {
	ulimit -S -v $((1 << 20))
	differs_by "$1" 64 ./subject fill_address_space
}
for_each "under ulimit -v, the program keeps its room" keeps_room

# An ordinary user's limit is 8 MiB. In a user namespace, root is held to it too.
if (ulimit -S -l 8192 && unshare -Ur ./subject lock_memory) >/dev/null 2>&1; then
	locks() {
		ulimit -S -l 8192
		differs_by "$1" 3 unshare -Ur ./subject lock_memory
	}
	for_each "mlockall works within an ordinary limit, and locks little of ours" locks
	refuses_to_lock() {
		ulimit -S -l 1024
		! under "$1" unshare -Ur ./subject lock_memory && grep 'failed: mlockall' err
	}
	check "it still fails where it does alone" refuses_to_lock run
else
	skip "mlockall" "8 MiB cannot be locked, or there are no user namespaces"
fi
finish
