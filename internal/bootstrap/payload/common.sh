#!/bin/sh
# This is put in front of run.sh and of balance.sh.

fail() {
	echo "$*" >&2
	exit 1
}

# outward COMMAND runs it with the proxy. kubeadm must go without, or it would copy the URLs into pods.
outward() (
	if [ -e proxy.env ]; then
		set -a
		# shellcheck source=/dev/null
		. ./proxy.env
	fi
	"$@"
)

trust_authorities() {
	[ -e authority-0 ] || return 0
	echo "[authorities] Adding to the trust store"
	# Red Hat's family, Debian's, and Flatcar.
	if command -v update-ca-trust >/dev/null; then
		store=/etc/pki/ca-trust/source/anchors suffix=crt update=update-ca-trust
	elif command -v apt-get >/dev/null; then
		store=/usr/local/share/ca-certificates suffix=crt update=update-ca-certificates
	else
		store=/etc/ssl/certs suffix=pem update=update-ca-certificates
	fi
	mkdir -p "$store"
	for authority in authority-*; do
		cp "$authority" "$store/slipway-$authority.$suffix"
		chmod 644 "$store/slipway-$authority.$suffix"
	done
	"$update" >/dev/null
}

# need PROGRAM installs the package of that name, unless the template has it.
need() {
	command -v "$1" >/dev/null && return
	echo "[$1] Installing the package"
	if command -v apt-get >/dev/null; then
		# The image builder holds every package, and this one may need a newer library. needrestart would then restart the agent.
		outward apt-get -qq update && DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 outward apt-get -qq -o DPkg::Lock::Timeout=120 \
			--ignore-hold --allow-change-held-packages install "$1"
	else
		outward dnf -qy install "$1"
	fi || fail "$1 could not be installed. Add it to the template."
}

# start_keepalived ADDRESS starts it on the interface that has this machine's address.
start_keepalived() {
	interface=$(ip -o address show to "$1" | awk '{ print $2; exit }')
	[ -n "$interface" ] || fail "No interface has the address $1."
	printf 'interface %s\n' "$interface" >/etc/keepalived/slipway-interface.conf
	systemctl enable --quiet keepalived
	systemctl restart keepalived || fail "$(journalctl --unit keepalived --lines 12 --output cat --no-pager)"
}
