# shellcheck shell=bash disable=SC2034,SC2154 # bench.sh sets the paths, and the benchmarks use the arrays by name
# The real programs that benchmarks run. Each is an array that holds a command.
workloads=$top_srcdir/perf/workloads
export PYTHONHASHSEED=0 PYTHONMALLOC=malloc PERL_HASH_SEED=0

python=("$(command -p -v python3)" -S "$workloads/work.py")
sqlite=(sqlite3 :memory: ".read '$workloads/work.sql'")
cc1plus=("$(g++ -print-prog-name=cc1plus)" -quiet -imultiarch "$(g++ -print-multiarch)" -D_GNU_SOURCE -O2
	"$workloads/work.cc" -o /dev/null)
openssl=("$(command -p -v openssl)" genrsa -out /dev/null 4096)
# Most of its time goes into GMP's assembly, which has no unwind data.
factor=(factor 2190953849671427700748264330600190976153429021821185289343780869845524673673923096843182867739939)

perl=(perl "$workloads/work.pl")
git=(git --git-dir="$scratch/history.git" --no-pager log --patch --stat --word-diff main)
# The only one with several threads.
grep=(git --git-dir="$scratch/history.git" grep --threads=2 --count --perl-regexp 'holds \d+7$' main~{0..300})
clang=(clang++ -fintegrated-cc1 -O2 -S "$workloads/work.cc" -o /dev/null)

tuned=(python sqlite cc1plus)
# These show whether tuning carries over to other programs, so never profile or tune with them.
untuned=(perl git clang)

# prepare WORKLOAD: makes its input, where that is not a file of this folder.
prepare() {
	[[ $1 == @(git|grep) && ! -d $scratch/history.git ]] || return 0
	git init -q --bare "$scratch/history.git"
	awk 'BEGIN {
		for (commit = 1; commit <= 4000; commit++) {
			print "commit refs/heads/main\ncommitter A <a@example.org> " commit " +0000\ndata <<.\nChange " commit "\n."
			for (file = 0; file < 3; file++) {
				print "M 644 inline folder" commit % 7 "/file" (commit * 31 + file) % 40 "\ndata <<."
				for (line = 0; line < 40; line++)
					print "line " line " holds " (line % 9 == commit % 9 ? commit : line * line)
				print "."
			}
		}
	}' | git --git-dir="$scratch/history.git" fast-import --quiet
}

# run_workload WORKLOAD [WORD...]: runs it without input or output, after the words (such as env NAME=VALUE).
run_workload() {
	local -n workload_command=$1
	prepare "$1"
	shift
	"$@" "${workload_command[@]}" >/dev/null </dev/null
}

# cpu_seconds WORKLOAD [WORD...]: of all its processes. Nothing when it fails.
cpu_seconds() {
	local TIMEFORMAT='%U %S'
	{ time run_workload "$@" 2>errors; } 2>spent && awk '{ print $1 + $2 }' spent
}

# program_of WORKLOAD: the path of its executable. Fails when that is not installed.
program_of() {
	local -n workload_command=$1
	command -v "${workload_command[0]}"
}

# compile_tables WORKLOAD: puts tables for it and its libraries into $scratch/tables.
compile_tables() {
	"$fastunwind" compile --deps --dir "$scratch/tables" "$(program_of "$1")" >/dev/null
}
