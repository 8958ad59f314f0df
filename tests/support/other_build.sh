# shellcheck shell=bash
# Sourced by tests and benchmarks that need the libraries configured in another way.

# other_build FOLDER CONFIGURE-ARGUMENT...: builds them there, without the tools.
other_build() (
	source=${top_srcdir:?}
	unset CC CXX CFLAGS LDFLAGS MAKEFLAGS MAKELEVEL
	# Autoconf allows no other build once the source folder itself is configured.
	if [ -f "$source/config.status" ]; then
		source=$1.source
		make -s -C "$top_srcdir" distdir distdir="$source" || exit
	fi
	mkdir -p "$1" && cd "$1" || exit
	[ -f Makefile ] || CONFIG_SHELL=$(command -v dash) "$source/configure" --quiet --disable-tools CXX=no "${@:2}" || exit
	make -s V=0 >/dev/null
)
