#!/bin/bash
# Whatever is not a sound recording, and wrong arguments.
# shellcheck source=tests/report/common.sh
. "${top_srcdir:?}/tests/report/common.sh"

# refuses STATUS WORDS ARGUMENT...
refuses() {
	local status=$1 words=$2
	shift 2
	report "$@" >output 2>errors
	test $? = "$status" && test ! -s output && holds "$words" <errors
}

# with_byte OFFSET VALUE: the fixture with one byte changed.
with_byte() {
	head -c "$1" "$cpu" && printf '%b' "\\x$2" && tail -c +$(($1 + 2)) "$cpu"
}

: >empty.rec
head -c 20 "$cpu" >header.rec
head -c -1 "$cpu" >short.rec
cat "$cpu" "$cpu" >twice.rec
with_byte 8 03 >newer.rec
with_byte 12 03 >kind.rec
with_byte 19 7f >huge.rec
with_byte 40 ff >flipped.rec
printf 'leak:fine\nfun:malloc\n' >wrong.supp
printf '\xff\xfel\0e\0' >wide.supp

check "a missing file" refuses 1 'cannot read absent.rec: No such file' absent.rec
check "a folder" refuses 1 'cannot read .: Is a directory' .
check "an empty file" refuses 1 'empty.rec is empty' empty.rec
check "another kind of file" refuses 1 'wrong.supp is not a recording' wrong.supp
check "an endless file" refuses 1 '/dev/zero is not a recording' /dev/zero
check "half a header" refuses 1 'header.rec is damaged: it is cut short' header.rec
check "a missing last byte" refuses 1 'short.rec is damaged: it is cut short' short.rec
check "two recordings in one file" refuses 1 'twice.rec is damaged: it is longer' twice.rec
check "a newer version" refuses 1 'newer.rec is from a newer version of fastunwind' newer.rec
check "a changed kind" refuses 1 'kind.rec is damaged: its checksum is wrong' kind.rec
check "a size that is not there" refuses 1 'huge.rec is damaged: it is cut short' huge.rec
check "a changed byte" refuses 1 'flipped.rec is damaged: its checksum is wrong' flipped.rec
check "a suppression of another tool" refuses 1 'wrong.supp: line 2 does not start' --suppressions wrong.supp "$heap"
check "suppressions in UTF-16" refuses 1 'wide.supp: line 1 is not UTF-8' --suppressions wide.supp "$heap"
check "no recording" refuses 2 'name one recording'
check "an unknown format" refuses 2 'svg is not text, folded' --format svg "$cpu"
check "a heap's value for a profile" refuses 2 'no value named leaked_bytes' --value leaked_bytes "$cpu"
check "a negative length" refuses 2 '--top takes a whole number' --top -1 "$cpu"
check "a thread that is not there" refuses 1 'has no thread nobody; it has app (100), worker-1 (102)' --thread nobody "$threads"
check "a thread where none was recorded" refuses 1 'does not tell threads apart' --thread app "$cpu"
check "a process that is not there" refuses 1 'has no process 7' --process 7 "$threads"
check "a time where none was recorded" refuses 1 'holds no times' --from 1 "$cpu"
check "a time with a comma" refuses 2 '--from takes the seconds' --from 1,5 "$threads"
check "a range that ends first" refuses 2 '--to must be later' --from 2 --to 1 "$threads"
check "a base of another kind" refuses 1 'compare two of one kind' --base "$heap" "$cpu"
check "a damaged base" refuses 1 'short.rec is damaged' --base short.rec "$cpu"
check "a debug folder that is not there" refuses 2 'absent is not a folder' -d absent "$cpu"
check "a full disk" refuses 1 'cannot write /dev/full' -o /dev/full "$cpu"

keeps_files() {
	cp "$cpu" own.rec && echo old >old.txt && refuses 2 'would replace the recording' -o ./own.rec own.rec &&
		refuses 2 'would replace the recording' -o own.rec --base own.rec "$cpu" &&
		refuses 1 damaged -o old.txt short.rec && cmp own.rec "$cpu" && holds old <old.txt
}
check "neither the recording nor an earlier report is lost" keeps_files
finish
