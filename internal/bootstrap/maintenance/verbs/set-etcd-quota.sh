#!/bin/sh
# Gives this control plane's etcd the quota in the file quota, and ends once the member serves with it.
set -eu

quota=$(cat quota)
cd /etc/kubernetes
url=$(sed -n 's/.*- --listen-client-urls=\([^,]*\).*/\1/p' manifests/etcd.yaml)

ask() {
	curl --silent --show-error --fail --max-time 5 --noproxy '*' --globoff --cacert pki/etcd/ca.crt \
		--cert pki/etcd/healthcheck-client.crt --key pki/etcd/healthcheck-client.key "$url/$1"
}

# The metric is a float, and the health check takes a quorum.
serves() {
	ask metrics | awk -v quota="$quota" '$1 == "etcd_server_quota_backend_bytes" && $2 + 0 == quota + 0 { found = 1 } END { exit !found }' &&
		ask 'health?exclude=NOSPACE' >/dev/null
}

# The flag is among the container's args if the stack had it, and else goes after the first word of its command.
# The kubelet ignores a file whose name starts with a dot.
draft=manifests/.etcd.yaml
flag=--quota-backend-bytes
if grep -q "^ *- $flag=" manifests/etcd.yaml; then
	sed "s/^\( *- $flag=\).*/\1$quota/" manifests/etcd.yaml >"$draft"
else
	awk -v flag="$flag" -v quota="$quota" '{ print } /^ *- etcd$/ { sub(/etcd$/, flag "=" quota); print }' manifests/etcd.yaml >"$draft"
fi
if ! grep -q "^ *- $flag=$quota\$" "$draft"; then
	rm "$draft"
	echo "/etc/kubernetes/manifests/etcd.yaml is not as kubeadm wrote it" >&2
	exit 1
fi
sync
# The kubelet restarts the pod only if that has changed it.
mv "$draft" manifests/etcd.yaml

deadline=$(($(date +%s) + 240))
until serves 2>"$STATE_DIRECTORY/etcd-quota.log"; do
	if [ "$(date +%s)" -gt "$deadline" ]; then
		echo "etcd does not serve with the new quota: $(cat "$STATE_DIRECTORY/etcd-quota.log")" >&2
		exit 1
	fi
	sleep 1
done
