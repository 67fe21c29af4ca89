#!/bin/sh
# Renews the certificates that have expired, and restarts what uses them. It prints the kubelet's client certificate, and on a
# control plane the API server's too.
#
#   name          the node's name
#   kubelet.pem   a new client certificate for the kubelet, and its key
#   kubeadm.yaml  for a control plane whose own certificates are to be renewed
set -eu

request=$PWD
# A run that is cut short leaves this behind, since by then the certificates may look fine.
unfinished=${STATE_DIRECTORY:?}/renewing-certificates
pki=etc/kubernetes/pki
kubeconfig=etc/kubernetes/kubelet.conf
cd /

# has_expired allows an hour for the clocks. A file that cannot be read counts too.
has_expired() { ! openssl x509 -noout -checkend 3600 -in "$1" >/dev/null 2>&1; }

control_plane_has_expired() {
	for certificate in apiserver apiserver-etcd-client apiserver-kubelet-client front-proxy-client \
		etcd/server etcd/peer etcd/healthcheck-client; do
		! has_expired "$pki/$certificate.crt" || return 0
	done
	return 1
}

begin() {
	touch "$unfinished"
	sync
}

# renew_kubelet keeps to the layout of the kubelet's own rotation, which fails unless the current file is a link.
renew_kubelet() {
	directory=.${current%/*}
	file=kubelet-client-$(date -u +%Y-%m-%d-%H-%M-%S).pem
	mkdir -p "$directory"
	cp "$request/kubelet.pem" "$directory/$file"
	ln -sf "$file" ".$current"
}

# refer_to_file is for the node that ran kubeadm init with rotation off, whose kubeconfig has the certificate in it.
refer_to_file() {
	current=$current awk '/^ *client-(certificate|key)-data:/ { sub(/-data:.*/, ": " ENVIRON["current"]) } { print }' \
		"$kubeconfig" >"$kubeconfig.new"
	mv "$kubeconfig.new" "$kubeconfig"
}

if [ -e "$request/kubeadm.yaml" ] && { [ -e "$unfinished" ] || control_plane_has_expired; }; then
	begin
	kubeadm certs renew all --config "$request/kubeadm.yaml" >&2
	# The programs read their kubeconfigs only once.
	kill_static_pods "$(cat "$request/name")" etcd kube-apiserver kube-controller-manager kube-scheduler kube-vip
fi

current=$(sed -n 's/^ *client-certificate: *//p' "$kubeconfig")
current=${current:-/var/lib/kubelet/pki/kubelet-client-current.pem}
if has_expired ".$current"; then
	begin
	renew_kubelet
fi

if [ -e "$unfinished" ]; then
	refer_to_file
	sync
	# A new kubelet starts crashed containers with no back-off, and gives every pod a new service account token.
	systemctl restart kubelet
	rm "$unfinished"
fi

openssl x509 -in ".$current"
[ ! -e "$request/kubeadm.yaml" ] || openssl x509 -in "$pki/apiserver.crt"
