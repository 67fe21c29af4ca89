#!/bin/sh
# Starts kube-proxy with conntrack.maxPerCore 0, since the size of that table is the host's to set.
set -eu
for argument; do
	shift
	case $argument in
	--config=*)
		sed 's/maxPerCore: .*/maxPerCore: 0/' "${argument#--config=}" >/tmp/config.conf
		argument=--config=/tmp/config.conf
		;;
	esac
	set -- "$@" "$argument"
done
exec /usr/local/libexec/kube-proxy "$@"
