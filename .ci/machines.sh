# shellcheck shell=bash
# Sourced by the scripts that set up another machine. Enters the top of the source tree.
set -euo pipefail
script=$(realpath -- "$0")
cd "$(dirname -- "$script")/.."
# shellcheck disable=SC2034 # the scripts use it
machines=${MACHINES:-$PWD/build/machines}

usage() {
	sed -n '2,/^[^#]/{/shellcheck/d;s/^# \{0,1\}//p}' "$script" >&2
	exit 2
}

die() {
	echo "${script##*/}: $*" >&2
	exit 1
}

# Where this machine gets its Debian packages.
mirror() {
	# shellcheck disable=SC2016 # apt expands this
	local found=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
	[ -n "$found" ] || die "apt knows no Debian mirror; run apt-get update, or set MIRROR"
	echo "$found"
}

# copy_source FOLDER: what a clone would hold, with the changes that are not committed.
copy_source() {
	mkdir -p "$1"
	git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$1"
}

# pack FOLDER: its files as an initramfs, on standard output.
pack() {
	(cd "$1" && find . -print0 | cpio --null --create --format=newc --owner=0:0 --quiet)
}

# write_init FOLDER COMMAND...: the machine runs the command, prints its status and switches itself off.
write_init() {
	cat >"$1/init" <<-END
		#!/bin/busybox sh
		export PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
		busybox mkdir -p /proc /sys /dev /tmp /root
		busybox mount -t proc proc /proc && busybox mount -t sysfs sys /sys && busybox mount -t devtmpfs dev /dev
		busybox mkdir /dev/pts /dev/shm && busybox mount -t devpts pts /dev/pts && busybox mount -t tmpfs shm /dev/shm
		busybox ln -s /proc/self/fd /dev/fd
		for name in 0:stdin 1:stdout 2:stderr; do busybox ln -s /proc/self/fd/\${name%:*} /dev/\${name#*:}; done
		busybox chmod 1777 /tmp && busybox ip link set lo up
		$(printf '%q ' "${@:2}") </dev/null
		echo "== status \$?"
		busybox poweroff -f
	END
	chmod +x "$1/init"
}

# boot LOG QEMU ARGUMENT...: the machine has no network and no disk. Succeeds if the command of write_init did.
boot() {
	"${@:2}" -nographic -nic none -no-reboot </dev/null | sed -u 's/\r//g' | tee "$1"
	grep -q '== status 0$' "$1"
}
