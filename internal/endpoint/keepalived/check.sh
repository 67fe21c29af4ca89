#!/bin/sh
# Succeeds while the node $1 may hold the API's address: its own API server is ready, and it is not leaving.

ask() {
	path=$1
	shift
	curl --silent --fail --max-time 4 --noproxy '*' --cacert /etc/kubernetes/pki/ca.crt \
		--resolve kubernetes:6443:127.0.0.1 "$@" "https://kubernetes:6443$path"
}

ask /readyz >/dev/null || exit 1
# No answer to this question is no reason to give the address up.
! ask "/api/v1/nodes/$1" --cert /var/lib/kubelet/pki/kubelet-client-current.pem | grep -qF '"slipway/leaving"'
