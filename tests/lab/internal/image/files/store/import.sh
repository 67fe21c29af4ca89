#!/bin/sh
# Imports and unpacks the archive where kubelet's containerd will look.
set -eu

printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >/etc/containerd/config.toml
containerd --log-level error &
daemon=$!
tar --create --directory /work/archive . |
	ctr --connect-timeout 2m --namespace k8s.io images import -
kill "$daemon"
wait "$daemon"
