#!/usr/bin/env bash
# Slips on the command line, and limits, that all commands treat alike.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
[ -x "$fastunwind" ] || { skip "${0##*/}" 'built without the tools' && finish; }

recording=$top_srcdir/tests/fixtures/recording-v1-cpu.rec

# says STATUS TEXT ARGUMENT...
says() {
	"$fastunwind" "${@:3}" 2>&1 | tee said
	[ "${PIPESTATUS[0]}" = "$1" ] && grep -qF -- "$2" said
}

check 'help takes a command' says 0 'usage: fastunwind heap' help heap
check 'help for no such command' says 2 'nothing is not a command' help nothing
check 'a value for an option that takes none' says 2 '--json takes no value' stack --json=yes 1
check 'likewise where the option has a letter' says 2 '--help takes no value' run --help=1
check 'an unknown letter after a long option' says 2 'unknown option -x' report --top=3 -xy
check 'too short an abbreviation' says 2 'ambiguous option --d' compile --d app

keeps_program() {
	cp /bin/true program && says 2 'would replace the program' "$1" -o program ./program && cmp program /bin/true
}
refuses_early() {
	says 1 'name of the output is empty' "$1" -o '' touch ran && [ ! -e ran ]
}
for command in heap profile; do
	check "$command does not write over the program" keeps_program $command
	check "$command refuses an empty name before the run" refuses_early $command
done

keeps_old_report() {
	echo old >old.html && ulimit -f 1 && says 1 'File too large' report -o old.html "$recording" &&
		grep -x old old.html && ! compgen -G '.fastunwind-*'
}
check 'a file size limit is reported like a full disk' keeps_old_report

limit_still_ends_command() {
	ulimit -c 0 -f 1
	head -c 4096 /dev/zero >large
	local alone=$?
	"$fastunwind" link -- head -c 4096 /dev/zero >large
	[ $? = "$alone" ]
}
check 'a command meets that limit as it does without us' limit_still_ends_command
finish
