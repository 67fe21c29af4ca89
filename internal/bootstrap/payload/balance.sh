#!/bin/sh
# Makes this machine one of the endpoint's two balancers. Like run.sh, it reads each setting from a file.
set -eu
umask 022

# A template for nodes starts the kubelet, which has no work here.
systemctl disable --now --quiet kubelet 2>/dev/null || true

trust_authorities
# The packages come first, or their installation would stop to ask about our configuration.
need haproxy
need keepalived
echo "[haproxy] Starting"
tar -xpf before.tar -C /
systemctl daemon-reload
haproxy -c -q -f /etc/haproxy/haproxy.cfg
systemctl enable --quiet haproxy
systemctl restart haproxy || fail "$(journalctl --unit haproxy --lines 12 --output cat --no-pager)"

# A balancer that cannot reach a running cluster must not take a working one's place.
if [ -e proof ]; then
	echo "[haproxy] Waiting for the API"
	port=$(cat proof)
	curl --silent --show-error --fail --output /dev/null --max-time 5 --retry 30 --retry-delay 1 --retry-all-errors --noproxy '*' \
		--cacert /etc/haproxy/kubernetes-ca.crt --resolve "kubernetes:$port:127.0.0.1" "https://kubernetes:$port/readyz" ||
		fail "HAProxy reaches no API server. Check the way from the balancers' network to port 6443 of the control plane."
fi
start_keepalived "$(cat address)"
