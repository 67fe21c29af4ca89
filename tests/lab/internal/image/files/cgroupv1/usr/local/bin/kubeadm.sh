#!/bin/sh
# A guest has the host's control groups, and this kubeadm refuses version 1 of them.
if [ ! -e /sys/fs/cgroup/cgroup.controllers ] && [ "${2-}" != phase ]; then
	case ${1-} in
	init | join) set -- "$@" --ignore-preflight-errors SystemVerification ;;
	esac
fi
exec /usr/bin/kubeadm "$@"
