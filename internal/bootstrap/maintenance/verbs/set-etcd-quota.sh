#!/bin/sh
# Gives etcd on the control plane in the file name the quota in the file quota, and ends once the member serves with it.
set -eu

pod=etcd-$(cat name)
quota=$(cat quota)
cd /etc/kubernetes
url=$(sed -n 's/.*- --listen-client-urls=\([^,]*\).*/\1/p' manifests/etcd.yaml)

ask() {
	curl --silent --show-error --fail --max-time 5 --noproxy '*' --globoff --cacert pki/etcd/ca.crt \
		--cert pki/etcd/healthcheck-client.crt --key pki/etcd/healthcheck-client.key "$url/$1"
}

# The metric is a float.
has_quota() {
	ask metrics | awk -v quota="$quota" '$1 == "etcd_server_quota_backend_bytes" && $2 + 0 == quota + 0 { found = 1 } END { exit !found }'
}

# The health check takes a quorum.
serves() { has_quota && ask 'health?exclude=NOSPACE' >/dev/null; }

# A kubelet that has not reached the API since it started removes no pod, and the new one would wait for that for ever.
# One that starts afresh knows only the new pod.
replace_pod() {
	systemctl restart kubelet
	containers=$(ctr -n k8s.io containers list -q "labels.\"io.kubernetes.pod.name\"==\"$pod\",labels.\"io.cri-containerd.kind\"==container")
	for container in $containers; do
		# Those that have exited are listed too.
		ctr -n k8s.io tasks kill --signal SIGKILL "$container" >/dev/null 2>&1 || true
	done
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
mv "$draft" manifests/etcd.yaml
has_quota 2>/dev/null || replace_pod

deadline=$(($(date +%s) + 240))
until serves 2>"$STATE_DIRECTORY/etcd-quota.log"; do
	if [ "$(date +%s)" -gt "$deadline" ]; then
		echo "etcd does not serve with the new quota: $(cat "$STATE_DIRECTORY/etcd-quota.log")" >&2
		exit 1
	fi
	sleep 1
done
