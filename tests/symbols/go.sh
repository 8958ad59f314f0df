#!/bin/bash
# Go's functions, lines and inlined calls, against runtime.Callers. GO_COMMANDS may list the `go` of several releases.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need go gcc jq
export GOCACHE=${GOCACHE:-$scratch/go-cache} GOPATH=$scratch/go GOPROXY=off GOTOOLCHAIN=local GOFLAGS='' CC=gcc CGO_ENABLED=1
unset CFLAGS LDFLAGS

# equals_callers GO ARGUMENT...: the stripped program's addresses give the frames that it prints itself.
equals_callers() {
	local main distance
	"$1" build -o app "${@:2}" "$here/callers.go" && ./app 2>printed && grep -v '^at ' printed >expected &&
		main=$(nm app | awk '$3 == "main.main" { print $1 }') && strip app || return
	sed -n 's/^at //p' printed | while read -r distance; do printf '%x\n' $((0x$main + distance)); done >addresses &&
		grep -A2 '^main.inner ' expected | grep '^main.(\*cart).total ' && [ "$(wc -l <addresses)" -lt "$(wc -l <expected)" ] &&
		symbolize --json -e app <addresses 2>&1 | jq -r '.functions[] | "\(.function) \(.file):\(.line)"' | diff expected -
}

names_only() {
	[ "$(chain --names-only -e app "$(head -n 1 addresses)")" = "main.(*cart).total :null" ]
}

for go in ${GO_COMMANDS:-go}; do
	release=$("$go" env GOVERSION)
	check "$release" equals_callers "$go"
	check "$release, names only" names_only
	check "$release, linked by gcc" equals_callers "$go" -ldflags=-linkmode=external
	check "$release, position-independent" equals_callers "$go" -buildmode=pie
	if command -v ld.lld >/dev/null; then
		check "$release, position-independent, linked by lld" equals_callers "$go" -buildmode=pie \
			'-ldflags=-linkmode=external -extldflags=-fuse-ld=lld'
	else
		missing "$release, linked by lld" lld
	fi
done
finish
