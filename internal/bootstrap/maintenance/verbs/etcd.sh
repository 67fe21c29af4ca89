#!/bin/sh
# Makes one of a few requests of this machine's etcd member, and prints etcd's answer, which is JSON.
set -eu

pki=/etc/kubernetes/pki/etcd
manifest=$(cd /etc/kubernetes/manifests && pwd)/etcd.yaml
url=$(sed -n 's/.*- --listen-client-urls=\([^,]*\).*/\1/p' "$manifest")

post() {
	curl --silent --show-error --noproxy '*' --globoff \
		--cacert "$pki/ca.crt" --cert "$pki/healthcheck-client.crt" --key "$pki/healthcheck-client.key" "$@"
	echo
}

case $(cat operation) in
report)
	post --max-time 5 --data '{}' "$url/v3/maintenance/status"
	# This takes a quorum, and the status is of use without one.
	post --max-time 5 --data '{"linearizable": true}' "$url/v3/cluster/member/list" || true
	;;
compact) post --data @body "$url/v3/kv/compaction" ;;
defragment) post --data '{}' "$url/v3/maintenance/defragment" ;;
alarm) post --data @body "$url/v3/maintenance/alarm" ;;
*)
	echo "there is no such operation" >&2
	exit 1
	;;
esac
