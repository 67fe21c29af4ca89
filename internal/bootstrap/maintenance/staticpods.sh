#!/bin/sh

# kill_static_pods NODE PROGRAM... kills their containers. It uses ctr, since not every template has crictl.
kill_static_pods() (
	node=$1
	shift
	for program; do
		pod=$program-$node
		containers=$(ctr -n k8s.io containers list -q "labels.\"io.kubernetes.pod.name\"==\"$pod\",labels.\"io.cri-containerd.kind\"==container")
		for container in $containers; do
			# Those that have exited are listed too.
			ctr -n k8s.io tasks kill --signal SIGKILL "$container" >/dev/null 2>&1 || true
		done
	done
)
