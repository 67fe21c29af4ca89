#!/bin/sh
# Imports and unpacks the archive where kubelet's containerd will look.
set -eu

printf 'version = 3\ndisabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"]\n' >/tmp/config.toml
containerd --config /tmp/config.toml --log-level error &
daemon=$!
timeout 2m sh -c 'until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done'
tar --create --directory /work/archive . |
	ctr --connect-timeout 2m --namespace k8s.io images import --local -
kill "$daemon"
wait "$daemon"
