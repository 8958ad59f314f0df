#!/bin/bash
# `fastunwind compile`: its outputs, its refusals, and what it leaves when it fails.
# shellcheck source=tests/tables/common.sh disable=SC2317 # check calls the functions
. "${top_srcdir:?}/tests/tables/common.sh"
need gcc readelf objcopy strip script

gcc -O2 -g app.c -o app -Wl,--build-id && gcc -O1 app.c -o 'other app' -Wl,--build-id=none || exit 1
libc=$(gcc -print-file-name=libc.so.6)
table=$(build_id app).fuw

named_by_build_id() { says 'bytes \([0-9.]+% of .*rules for [0-9.]+%' compile --dir 'new/my tables' app && [ -s "new/my tables/$table" ]; }
check "a table is named by its build id, and sizes and coverage are printed" named_by_build_id

same_bytes() { cp app copy && says . compile -o a.fuw app && says . compile -o b.fuw "$PWD/copy" && cmp a.fuw b.fuw; }
check "the output is the same bytes every time" same_bytes

not_rebuilt() {
	says . compile --dir kept app && touch -d 2001-01-01 "kept/$table" && says 'up to date' compile --dir kept app &&
		[ "kept/$table" -ot app ] && says 'rules for' compile --force --dir kept app &&
		poke "kept/$table" 130 '\377' && says 'rules for' compile --dir kept app && cmp "kept/$table" a.fuw
}
check "an up-to-date table is kept, and a damaged one is rebuilt" not_rebuilt

fixed_build_id() {
	gcc -O0 app.c -o fixed -Wl,--build-id=0x1234 && says . compile --dir kept fixed &&
		gcc -O2 app.c -o fixed -Wl,--build-id=0x1234 && says 'rules for' compile --dir kept fixed
}
check "new code under an old build id is compiled again" fixed_build_id

without_build_id() {
	strip 'other app' -o stripped && says . compile -o hashed.fuw 'other app' && says 'content hash' dump hashed.fuw &&
		says ' 0 differences' verify stripped hashed.fuw
}
check "a file without a build id keeps its identity when stripped" without_build_id

default_folder() { export FASTUNWIND_PATH=:first:second && says . compile app && says "first/$table.* 0 diff" verify app; }
check "without --dir, the table goes where programs and verify look first" default_folder

: >empty
head -c 30 app >cut-header
head -c 5000 app >cut-code
head -c -100 app >cut-end
cp app foreign && poke foreign 18 '\363'
cp app narrow && poke narrow 4 '\1'
gcc -c app.c && objcopy --only-keep-debug app app.debug && mkfifo fifo
objcopy -R .eh_frame -R .eh_frame_hdr 'other app' bare 2>/dev/null
objcopy -R .eh_frame 'other app' only-header 2>/dev/null
while read -r file cause; do
	check "compile refuses $file" refused 1 "$file.*$cause" compile --dir none "$file"
done <<'END'
absent No such file
empty is empty
app.c not an ELF file
cut-header cut short
cut-code cut short
cut-end cut short
foreign another machine
narrow another machine
app.o not a program
app.debug only debug information
fifo not a regular file
bare no unwind data
only-header no unwind data
END
check "and writes nothing for them" test -z "$(ls -A none)"
check "--force takes a file without unwind data" says '\([1-9][0-9]* derived' compile --force -o bare.fuw bare

good_ones_done() { refused 1 empty compile --dir mixed empty app absent 'other app' && [ "$(find mixed -type f | wc -l)" = 2 ]; }
check "good inputs are done beside bad ones" good_ones_done

check "-o takes one input" refused 2 'one table' compile -o x app copy
check "-o does not replace its input" refused 2 'names the input' compile -o ./app app
check "an input is needed" refused 2 'name a program' compile --deps
for command in compile verify dump; do
	check "$command has help with an example" says '^Example' $command --help
done

folders() {
	mkdir -p tree/deep && cp app app.c app.o empty foreign tree && cp 'other app' tree/deep/$'a\033[2Jb' &&
		ln -s ../app tree/deep/link && ln -s .. tree/deep/loop && ln -s nowhere tree/dangling &&
		says '^total: 2 compiled, 0 up to date, 4 skipped, 0 failed' compile --dir all tree && ! grep $'\033' said &&
		says '^total: 0 compiled, 2 up to date' compile --dir all tree/ &&
		cp cut-code tree && refused 1 'cut short' compile --dir all tree
}
check "folders are searched, other files are skipped, and totals end the output" folders

progress() {
	TERM=xterm script -qec "'$fastunwind' compile --dir shown app copy" /dev/null </dev/null | grep 'compiling 1/2' &&
		[ -z "$("$fastunwind" compile --force --dir shown app copy 2>&1 >/dev/null)" ]
}
check "progress is shown on a terminal only" progress

side_by_side() {
	local pids=() pid
	for _ in 1 2 3 4; do
		"$fastunwind" compile --force --dir shared app 'other app' "$libc" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid" || return; done
	[ "$(find shared -type f | wc -l)" = 3 ] && says '3 up to date' compile --dir shared app 'other app' "$libc"
}
check "several runs into one folder lose nothing" side_by_side

full_disk() {
	mkdir full && cp a.fuw full/old.fuw && (ulimit -f 8 && refused 1 'cannot write.*make room' compile -o full/old.fuw "$libc") &&
		cmp a.fuw full/old.fuw && [ "$(ls -A full)" = old.fuw ] && refused 1 'No space' compile -o /dev/full app
}
check "a full disk leaves the old table whole" full_disk

# The kill comes at the worst moment: when part of the new table has been written.
killed() {
	cat >kill.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
	return write(fileno(stream), data, size * count / 2) > 0 && raise(SIGKILL);
}
END
	gcc -shared -fPIC kill.c -o kill.so && cp a.fuw old.fuw || return
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/kill.so "$fastunwind" compile -o old.fuw "$libc"
	[ $? = 137 ] && cmp a.fuw old.fuw && says 'rules for' compile -o old.fuw "$libc"
}
check "a killed compile leaves the old table whole" killed
finish
