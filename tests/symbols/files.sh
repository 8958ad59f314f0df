#!/bin/bash
# Finding the right file, refusing the wrong one, and what is left when debug data is stripped or damaged.
# shellcheck disable=SC2317 # the functions are called through `check`
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
# shellcheck source=tests/symbols/common.sh
. "$top_srcdir/tests/symbols/common.sh"
need gcc jq python3

sample app gcc -rdynamic
sample rebuilt gcc -rdynamic -Wl,--build-id=0x1234abcd
sample anonymous gcc -Wl,--build-id=none
site=$(call_site app) id=$(build_id app)
for name in app rebuilt anonymous; do
	objcopy --only-keep-debug $name $name.dbg
	objcopy --strip-all --add-gnu-debuglink=$name.dbg $name $name.stripped
done

# place FILE PATH [FILE PATH]...: empties the folder t, and puts copies into it.
place() {
	rm -rf t
	while [ $# != 0 ]; do
		install -D "$1" "t/$2"
		shift 2
	done
}

found_at() {
	local path=$1
	shift
	place app.stripped bin/app app.dbg "$path" && resolves t/bin/app "$site" "$@"
}
check "a debug link, beside the module" found_at bin/app.dbg
check "a debug link, in .debug" found_at bin/.debug/app.dbg
check "a debug link, in a debug folder" found_at debug/app.dbg -d t/bin -d t/debug
check "a debug link, under the module's path in a debug folder" found_at "debug$(pwd -P)/t/bin/app.dbg" -d t/debug
check "a build id" found_at "debug/.build-id/${id:0:2}/${id:2}.debug" -d t/debug
check "a debug file by itself" resolves app.dbg "$site"

through_link() {
	place app.stripped bin/app app.dbg bin/app.dbg && ln -s bin/app t/link && resolves t/link "$site"
}
check "a debug link, beside the target of a symbolic link" through_link

in_sysroot() {
	place app.stripped opt/app app.dbg usr/lib/debug/opt/app.dbg && resolves /opt/app "$site" --sysroot t
}
check "a sysroot" in_sysroot

# under_root ARGUMENT...: as the commands ask for a module of another mount namespace.
under_root() {
	[ "$("$top_builddir/tests/symbols/contained" t /opt/app "$site" "$@" 2>&1)" = "innermost /opt/app" ]
}

contained() {
	place app.stripped opt/app app.dbg opt/app.dbg && under_root &&
		place app.dbg "usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug" && under_root app.stripped &&
		place app.dbg store/app.dbg && mkdir t/opt && ln -s /store/app.dbg t/opt/app.dbg && under_root app.stripped
}
check "another root: a debug link, a build id, a module as bytes, and an absolute link" contained

by_checksum() {
	local site
	site=$(call_site anonymous)
	place anonymous.stripped app anonymous.dbg anonymous.dbg && resolves t/app "$site" &&
		echo >>t/anonymous.dbg && chain -e t/app "$site" 2>warnings | diff - <(echo "null :null") &&
		warns_once "anonymous.dbg is of another build"
}
check "without a build id, the checksum decides" by_checksum

# only_name ARGUMENT...
only_name() {
	chain "$@" 2>warnings | sort -u | diff - <(echo "outer :null")
}

wrong_debug_file() {
	place app.stripped app rebuilt.dbg app.dbg && only_name -e t/app "$site" && warns_once "t/app.dbg is of another build"
}
check "a debug file of another build is refused by name" wrong_debug_file

frame() {
	echo "fuw:1 1.1 frame n=0 pc=0x1000 flags=i offset=$site build=$id module=$1"
	echo "fuw:1 1.1 end frames=1 stop=complete"
}

wrong_module() {
	place rebuilt app && { frame t/app && frame t/app; } | symbolize 2>warnings | sort -u | diff - <(echo "  #0  t/app+$site") &&
		warns_once "t/app is another build (build id 1234abcd, wanted ${id:0:16})"
}
check "a module of another build is refused by name" wrong_module

elsewhere() {
	place rebuilt app "$1" "$2" && frame t/app | chain -d t/debug 2>warnings | diff <(expected_chain) - && diff /dev/null warnings
}
check "its debug file alone is enough" elsewhere app.dbg "debug/.build-id/${id:0:2}/${id:2}.debug"
check "so is a copy in perf's cache" elsewhere app "debug/.build-id/${id:0:2}/${id:2}/elf"
check "so is a copy in a debug folder" elsewhere app debug/app

objcopy --strip-debug app symtab-only
objcopy --strip-all app dynsym-only
cp dynsym-only headless
printf '\0\0\0\0\0\0\0\0' | dd of=headless bs=1 seek=40 conv=notrunc status=none
printf '\0\0\0\0' | dd of=headless bs=1 seek=60 conv=notrunc status=none
for file in symtab-only dynsym-only headless; do
	check "names from $file" only_name -e $file "$site"
done
check "--names-only" only_name --names-only -e app "$site"

# A name holds for its size and no further, and a return address belongs to the byte before it.
edges() {
	local start size
	read -r start size _ < <(nm -S dynsym-only -D | grep ' outer$')
	local end
	end=$(printf %x $((0x$start + 0x$size)))
	[ "$(chain -e dynsym-only "$start")" = "outer :null" ] && [ "$(chain -r -e dynsym-only "$start")" != "outer :null" ] &&
		[ "$(chain -e dynsym-only "$end")" != "outer :null" ] && [ "$(chain -r -e dynsym-only "$end")" = "outer :null" ]
}
check "the edges of a function" edges

hidden_function() {
	local address
	address=$(nm app | awk '/first_in_unit/ { sub(/^0*/, "0x", $1); print $1; exit }')
	[ "$(symbolize -e dynsym-only "$address")" = "$address  dynsym-only+$address" ]
}
check "an address outside every symbol is module plus offset" hidden_function

# spoil SECTION FROM LENGTH: makes `spoilt`, with 0xff in that part of the section.
spoil() {
	local offset
	offset=$(objdump -h "${4:-app}" | awk -v name="$1" '$2 == name { print $6 }')
	cp "${4:-app}" spoilt
	head -c "$3" /dev/zero | tr '\0' '\377' | dd of=spoilt bs=1 seek=$((0x$offset + $2)) conv=notrunc status=none
}

costs_lines() {
	spoil "$@" && only_name -e spoilt "$site" "$site" && warns_once "spoilt: .* is damaged"
}
objcopy --compress-debug-sections app packed
check "damaged .debug_info costs the lines, with one warning" costs_lines .debug_info 0 64
check "so does .debug_abbrev" costs_lines .debug_abbrev 0 400
check "so does .debug_line" costs_lines .debug_line 4 32
check "so does a compressed section" costs_lines .debug_info 40 32 packed

costs_nothing() {
	spoil "$@" && resolves spoilt "$site"
}
check "damaged .debug_aranges costs nothing" costs_nothing .debug_aranges 0 32
second_unit=$(readelf --debug-dump=info app | awk '/Compilation Unit @/ && ++n == 2 { sub(":", "", $5); print $5 }')
check "another unit is not read" costs_nothing .debug_info $((second_unit + 64)) 64

earlier_unit() {
	spoil .debug_info 0 64 && chain -e spoilt "$(nm app | awk '$3 == "other" { print $1 }')" 2>warnings |
		grep '^other other.c:[0-9]' && diff /dev/null warnings
}
check "nor is the header of an earlier one" earlier_unit

random_damage() {
	python3 - "$fastunwind" "$site" <<'END'
import random, subprocess, sys
data = open("app", "rb").read()
sections = [line.split() for line in subprocess.getoutput("objdump -h app").splitlines() if ".debug_" in line]
chance = random.Random(1)
for round in range(60):
    spoilt = bytearray(data)
    section = chance.choice(sections)
    for _ in range(4):
        spoilt[int(section[5], 16) + chance.randrange(int(section[2], 16))] = chance.randrange(256)
    open("spoilt", "wb").write(spoilt)
    run = subprocess.run([sys.argv[1], "symbolize", "-e", "spoilt", sys.argv[2]], capture_output=True, timeout=60)
    assert run.returncode == 0 and b" outer " in run.stdout and run.stderr.count(b"\n") <= 1, (round, run)
END
}
# libdwarf loses some memory when it meets damage.
ASAN_OPTIONS=detect_leaks=0 check "random damage never costs the name" random_damage

refused() {
	! symbolize -e "$1" 1 >output 2>warnings && warns_once "$1.*$2" && diff /dev/null output
}
mkfifo fifo
: >empty
check "a missing file" refused nowhere "No such file"
for file in "$here/sample.c" app-sample.o empty fifo t; do
	check "${file##*/} is refused" refused "$file" "is not an ELF program or library"
done

cut_short() {
	head -c $(($(stat -c %s app) - 3000)) app >short && only_name -e short "$site" && warns_once "short is cut short"
}
check "a file that is cut short keeps its dynamic names" cut_short
finish
