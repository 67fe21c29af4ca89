#!/bin/sh
# Packs what Cilium's agent and its chart's scripts run, beyond the layer under every image.
set -eu

ln -s clang-19 /usr/bin/clang
{
	echo /bin/bash
	for name in bash basename clang find ip ipset mount nsenter; do
		which "$name"
	done
} >/tmp/programs
xargs ldd </tmp/programs | sed -n 's|^\t[^/]*\(/[^ ]*\) (0x.*|\1|p' | sort -u >/tmp/libraries

tar --create --file /runtime.tar --dereference --files-from /tmp/programs --files-from /tmp/libraries
tar --append --file /runtime.tar /var/run
