#!/bin/sh
# This is put in front of run.sh and of balance.sh.

fail() {
	echo "$*" >&2
	exit 1
}

# need PROGRAM installs the package of that name, unless the template has it.
need() {
	command -v "$1" >/dev/null && return
	echo "[$1] Installing the package"
	if command -v apt-get >/dev/null; then
		apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 install "$1"
	else
		dnf -qy install "$1"
	fi || fail "$1 could not be installed. Add it to the template."
}

# start_keepalived ADDRESS starts it on the interface that has this machine's address.
start_keepalived() {
	interface=$(ip -o -4 address show to "$1" | awk '{ print $2; exit }')
	[ -n "$interface" ] || fail "No interface has the address $1."
	printf 'interface %s\n' "$interface" >/etc/keepalived/slipway-interface.conf
	systemctl enable --quiet keepalived
	systemctl restart keepalived
}
