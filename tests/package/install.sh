#!/usr/bin/env bash
# From a git clone and from the tarball to installed copies, which must work once their sources are gone.
# shellcheck source=tests/support/tap.sh
. "${top_srcdir:?}/tests/support/tap.sh"
sanitized && { skip install 'it makes its own builds, which have no sanitizer' && finish; }
[ -e "$top_srcdir/.git" ] || { skip install 'it starts from a git checkout' && finish; }
[ -x "$fastunwind" ] || { skip install 'it needs the libraries of the tools' && finish; }
need git autoreconf pkg-config cmake meson ninja

# Nothing of the make that runs us. Optimising would only cost time, and libtool starts sooner in dash.
unset MAKEFLAGS MFLAGS MAKELEVEL LDFLAGS LD_LIBRARY_PATH top_builddir
export CFLAGS=-O0 GIT_CONFIG_GLOBAL=/dev/null
CONFIG_SHELL=$(command -v dash || command -v bash)
export CONFIG_SHELL
quick=(--quiet --disable-dependency-tracking)
source=$top_srcdir

# The clone is of a snapshot, so that changes which are not committed yet are tested too.
clone() {
	mkdir origin && git -C "$source" -c safe.directory='*' ls-files -z --cached --others --exclude-standard |
		tar -C "$source" --null --ignore-failed-read -T - -c | tar -C origin -x --no-same-owner &&
		git -C origin init -q && git -C origin add . &&
		git -C origin -c user.name=test -c user.email=test@example.org commit -qm snapshot &&
		git clone -q "file://$scratch/origin" clone
}

installs_from_clone() {
	cd clone && ./configure --prefix="$scratch/from-clone" "${quick[@]}" && make -s -j2 install
}

stages_and_uninstalls() {
	make -s -C clone install DESTDIR="$scratch/stage" &&
		diff <(cd from-clone && find . | sort) <(cd "stage$scratch/from-clone" && find . | sort) &&
		make -s -C clone uninstall DESTDIR="$scratch/stage" && ! find stage ! -type d | grep .
}

# distcheck unpacks the tarball, configures it with a prefix and installs it: we keep that copy, to save a build.
# The whole suite is running already, so distcheck runs one test of it.
passes_distcheck() {
	# shellcheck disable=SC2016 # make expands these
	printf 'installcheck: keep\nkeep:\n\tcp -a $(prefix) %s/kept && ln -s $(prefix) %s/from-tarball\n' \
		"$scratch" "$scratch" >keep.mk
	MAKEFILES=$scratch/keep.mk make -s -j2 -C clone distcheck DISTCHECK_CONFIGURE_FLAGS="${quick[*]}" \
		TESTS=tests/link/own_tables.sh check_PROGRAMS= check_LTLIBRARIES= &&
		tar -xf clone/libfastunwind-*.tar.gz && mv libfastunwind-*/ tarball
}

delete_sources() {
	local prefix
	rm -rf origin clone tarball alone
	prefix=$(readlink from-tarball) && mkdir -p "${prefix%/*}" && mv kept "$prefix"
}

tarball_is_whole() {
	! git -C clone ls-files | grep -v '\.gitignore$' | (cd tarball && xargs -d '\n' ls 2>&1 >/dev/null) | grep .
}

# Each header of the tools' libraries is hidden behind one that fails.
installs_without_tools() {
	local header
	mkdir -p hidden/{Zydis,libdwarf,libiberty} alone
	for header in gelf.h libelf.h libdwarf.h libdwarf/libdwarf.h Zydis/Zydis.h libiberty/demangle.h zlib.h; do
		echo '#error not installed' >"hidden/$header"
	done
	cd alone || return
	! ../tarball/configure "${quick[@]}" CPPFLAGS="-I$scratch/hidden" 2>missing &&
		grep 'libelf-dev libdwarf-dev libzydis-dev libiberty-dev zlib1g-dev' missing &&
		../tarball/configure "${quick[@]}" CPPFLAGS="-I$scratch/hidden" --prefix="$scratch/no-tools" --disable-tools &&
		make -s -j2 install && [ ! -e "$scratch/no-tools/bin/fastunwind" ]
}

use() {
	prefix=$scratch/$1
	export PKG_CONFIG_PATH=$prefix/lib/pkgconfig CMAKE_PREFIX_PATH=$prefix ACLOCAL_PATH=$prefix/share/aclocal
}

# shellcheck disable=SC2046 # pkg-config prints several words
runs_readme_example() {
	use "$1"
	awk '/^```/ && inside { exit } inside; /^```c$/ { inside = 1 }' "$source/README.md" >readme.c
	cc readme.c -o readme $(pkg-config --cflags --libs fastunwind) && ./readme >printed 2>&1 && grep . printed &&
		readelf -d readme | grep -F '[libfastunwind.so.1]' &&
		cc -static readme.c -o readme $(pkg-config --static --cflags --libs fastunwind) && ./readme
}

# shellcheck disable=SC2046 # pkg-config prints several words
each_package_links() {
	local file name
	use from-clone
	echo 'int main(void) { return 0; }' >empty.c
	for file in "$prefix"/lib/libfastunwind*.so; do
		name=$(basename "$file" .so)
		c++ empty.c -o empty -Wl,--no-as-needed $(pkg-config --cflags --libs "${name#lib}") && ./empty &&
			readelf -d empty | grep -F "[$name.so." || return
	done
}

# shellcheck disable=SC2046 # pkg-config prints several words
cxx_by_pkg_config() {
	use from-clone
	c++ "$source/man/examples/throw_site.cc" -o throw_site $(pkg-config --cflags --libs fastunwind-cxx fastunwind-throw) &&
		./throw_site | grep parse_port
}

cxx_by_cmake() {
	use from-clone
	mkdir cxx && cd cxx && printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app CXX)' \
		'find_package(fastunwind REQUIRED)' "add_executable(app \"$source/man/examples/throw_site.cc\")" \
		'target_link_libraries(app fastunwind::cxx fastunwind::throw -static-libstdc++)' >CMakeLists.txt &&
		cmake -B build && cmake --build build && build/app | grep parse_port
}

versions_agree() {
	use from-clone
	local version
	version=$(echo FUW_VERSION_MAJOR FUW_VERSION_MINOR FUW_VERSION_PATCH |
		cc -E -P -include "$prefix/include/fastunwind.h" - | tail -n 1 | tr ' ' .)
	pkg-config --exact-version="$version" fastunwind && [ "$("$prefix/bin/fastunwind" --version)" = "fastunwind $version" ]
}

installed_tables_hold() {
	local module
	for module in "$1"/bin/fastunwind "$1"/lib/*.so "$1"/lib/libfastunwind/*.so; do
		"$1/bin/fastunwind" verify "$module" >verified && grep -i embedded verified || return
	done
}

finds_helpers() {
	local command
	for command in heap profile; do
		"$1/bin/fastunwind" "$command" -o "$command.out" -- /bin/true && [ -s "$command.out" ] || return
	done
	"$1/bin/fastunwind" run -- cat /proc/self/maps | grep -F "$scratch/$1/lib/libfastunwind/"
}

# example NAME PROGRAM COMMANDS: builds man/examples/embed, whose library and program must then use their tables.
example() {
	use from-clone
	PATH=$prefix/bin:$PATH
	cp -r "$source/man/examples/embed" "$1" && cd "$1" && eval "$3" && "$2" >printed && cat printed &&
		grep -q 'libshow.so.*: embedded table' printed && grep -q 'app: embedded table' printed
}

check 'a clone is made' clone
check 'configure and make install work in the clone' installs_from_clone
check 'the clone stays clean' eval '! git -C clone diff --name-only | grep .'
check 'DESTDIR stages the same files, and uninstall removes them' stages_and_uninstalls
check 'make distcheck passes' passes_distcheck
check 'the tarball holds every file of the clone' tarball_is_whole
check 'configure names what is missing, and --disable-tools needs none of it' installs_without_tools
delete_sources

for copy in from-clone from-tarball no-tools; do
	check "$copy runs the README's example" runs_readme_example $copy
done
check 'each library has a soname and a pkg-config file' each_package_links
check 'pkg-config finds the C++ header and the throw hook' cxx_by_pkg_config
check 'so does CMake' cxx_by_cmake
check 'the header, pkg-config and the program agree on the version' versions_agree
check 'the installed program and libraries hold their tables' installed_tables_hold from-clone
check 'the commands find their helper libraries' finds_helpers from-clone
check 'bash completion is installed' test -s from-clone/share/bash-completion/completions/fastunwind
check 'the example builds with Make' example make ./app 'make -f plain.mk'
check 'the example builds with CMake' example cmake build/app 'cmake -B build && cmake --build build'
check 'the example builds with Meson' example meson build/app \
	'meson setup --native-file fastunwind.ini build && meson compile -C build'
check 'the example builds with Autoconf' example autoconf ./app 'autoreconf -i && ./configure && make'
finish
