#!/bin/sh
# Packs the layer under every image: a shell, a few tools, iptables, and the libraries that they load.
set -eu

{
	echo /bin/sh
	for name in sh cat env ls sed grep sleep date hostname mkdir rm cp mv head getent curl socat conntrack \
		iptables iptables-save iptables-restore ip6tables ip6tables-save ip6tables-restore; do
		which "$name"
	done
	ls /usr/lib/*/xtables/*.so
} >/tmp/programs
xargs ldd </tmp/programs | sed -n 's|^\t[^/]*\(/[^ ]*\) (0x.*|\1|p' | sort -u >/tmp/libraries

mkdir -p /tmp/extra/etc /tmp/extra/run /work/archive
mkdir -m 1777 /tmp/extra/tmp
echo 'hosts: files dns' >/tmp/extra/etc/nsswitch.conf
cp /etc/passwd /etc/group /tmp/extra/etc
tar --create --file /work/archive/shared.tar --dereference \
	--files-from /tmp/programs --files-from /tmp/libraries --directory /tmp/extra etc run tmp
