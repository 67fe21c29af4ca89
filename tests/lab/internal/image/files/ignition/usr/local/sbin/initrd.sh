#!/bin/sh
# Stands in for Flatcar's initramfs and for systemd-sysext, as the guest's first process. Ignition is the real one.
set -eu
export PATH=/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin

resolver=/run/systemd/resolve/stub-resolv.conf

get() { vmware-rpctool "info-get guestinfo.$1"; }

# There is no DHCP at this stage, so a machine with no static settings here can fetch nothing.
early_network() {
	arguments=$(get afterburn.initrd.network-kargs) || return 0
	# A colon separates fields, except within the brackets of an IPv6 address.
	printf '%s\n' "${arguments#ip=}" | sed -E -e :again -e 's/(^|\])([^]:[]*):/\1\2,/' -e 't again' -e 's/[][]//g' | {
		IFS=, read -r address _ gateway mask _ interface method servers
		# shellcheck disable=SC2254,SC2194 # The variable is the pattern.
		case eth0 in $interface) ;; *) exit 1 ;; esac
		[ "$method" = off ]
		ip link set eth0 up
		ip address add "$address/$mask" dev eth0
		ip route add default via "$gateway" dev eth0
		mkdir -p "${resolver%/*}"
		printf '%s\n' "$servers" | tr , '\n' | sed -n 's/^./nameserver &/p' >"$resolver"
	}
}

if [ -e /etc/lab/first-boot ]; then
	early_network
	[ "$(get ignition.config.data.encoding)" = gzip+base64 ]
	get ignition.config.data | base64 -d | gunzip >/run/config.ign
	for stage in fetch files; do
		IGNITION_CONFIG_FILE=/run/config.ign ignition -platform file -root / -stage "$stage" -log-to-stdout
	done
	ip address flush dev eth0
	rm -rf "${resolver%/*}"
	[ ! -e /etc/extensions/kubernetes.raw ] || tar -xf /etc/extensions/kubernetes.raw -C / usr
	vmware-rpctool "info-set guestinfo.ignition.config.data e30K"
	# This makes systemd enable the units that Ignition has asked for.
	echo uninitialized >/etc/machine-id
	rm /etc/lab/first-boot
fi
exec /lib/systemd/systemd
