# shellcheck shell=bash
# Sourced after tap.sh by the scripts that look at how a command ended.
ulimit -S -c 0
ulimit -S -s 8192

# ends HOW COMMAND...: HOW is an exit status or a signal's name. The streams go to the files out and err.
ends() {
	local want=$1 got
	shift
	# A shell cannot tell a signal from the status 128 + its number.
	got=$(perl -MConfig -e '
		if (!fork) { open STDOUT, ">", "out"; open STDERR, ">", "err"; alarm 120; exec { $ARGV[0] } @ARGV; exit 99 }
		wait; print $? & 127 ? (split " ", $Config{sig_name})[$? & 127] : $? >> 8' -- "$@")
	cat err
	[ "$got" = "$want" ] || { echo "ended with $got, not $want"; false; }
}

# says PATTERN...: the file err has lines that match, in this order.
says() {
	local pattern line=1 found
	for pattern in "$@"; do
		found=$(tail -n "+$line" err | grep -n -m 1 -E -e "$pattern") || { echo "no line matches $pattern"; return 1; }
		line=$((line + ${found%%:*} - 1))
	done
}
