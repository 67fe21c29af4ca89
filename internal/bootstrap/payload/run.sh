#!/bin/sh
# Makes this machine a node. The boot agent runs it in the unpacked payload, where each setting is a file
# of its own, so that nothing is ever pasted into this script.
set -eu
umask 022

state=${STATE_DIRECTORY:?}
config=$PWD/kubeadm.yaml
mode=$(cat mode)
name=$(cat name)
address=$(cat address)

run_from_root() {
	SLIPWAY_CLUSTER_NAME=$(cat cluster)
	SLIPWAY_ENDPOINT=$(cat endpoint)
	SLIPWAY_KUBERNETES_VERSION=$(cat version)
	export SLIPWAY_CLUSTER_NAME SLIPWAY_ENDPOINT SLIPWAY_KUBERNETES_VERSION SLIPWAY_NODE_NAME="$name" SLIPWAY_NODE_ADDRESS="$address"
	cd / && sh "$1" 9<&-
}

# run_commands STAGE. What the user's commands print may be secret, so it stays out of the log that vCenter sees.
run_commands() {
	n=0
	for script in "$PWD/$1"-*; do
		[ -e "$script" ] || return 0
		echo "[$1-kubeadm] Command $n"
		outward run_from_root "$script" >>"$state/commands.log" 2>&1 ||
			fail "$1KubeadmCommands[$n] ended with status $?, counting the cluster's first. Its output is in $state/commands.log on the node."
		n=$((n + 1))
	done
}

# run_first_commands lets them mount a new volume over containerd's directory.
run_first_commands() {
	store=$(cd /var/lib/containerd 2>/dev/null && pwd) || store=.
	# The descriptor still leads to what the template has there once a mount hides it.
	# shellcheck disable=SC2094 # It is a directory.
	{
		run_commands pre
		follow_store /dev/fd/9 "$store"
	} 9<"$store"
}

# A new file system has lost+found, and kubeadm and etcd's restore want an empty directory. One that holds files stays.
free_etcd_directory() {
	rm -d /var/lib/etcd/lost+found 2>/dev/null || true
	chmod 700 /var/lib/etcd 2>/dev/null || true
}

# follow_store OLD NEW moves containerd over, which would keep its database in the one and look for its images in the other.
follow_store() {
	# shellcheck disable=SC3013 # Every sh has -ef.
	[ ! "$1" -ef "$2" ] || return 0
	echo "[containerd] Moving to its new volume"
	systemctl stop containerd
	content=io.containerd.content.v1.content
	# A command may have copied the template's images itself.
	[ -e "$2/$content" ] || [ ! -e "$1/$content" ] || (cd "$1" && cp -a . "$2")
	systemctl start containerd
}

configure_runtime() {
	echo "[containerd] Applying the settings for registries"
	render_runtime_configuration
	write_configuration changed.toml "$(cd /etc/containerd && pwd)/config.toml"
	systemctl daemon-reload
	systemctl restart containerd || fail "[broken] containerd does not start with the settings for registries
$(show_unit containerd)"
}

# has_module is true of one that is loaded, or built in. br_netfilter then shows only by its settings.
has_module() (
	cd /sys/module 2>/dev/null && [ -e "$1" ] && exit
	[ "$1" = br_netfilter ] && cd /proc/sys/net/bridge 2>/dev/null
)

# load_modules does so now and at each boot.
load_modules() {
	while read -r module || [ -n "$module" ]; do
		has_module "$module" || modprobe "$module" ||
			fail "[broken] the template's kernel lacks the module $module; install it there, or use another template"
	done <modules
	mkdir -p /etc/modules-load.d /etc/sysctl.d
	cat modules >/etc/modules-load.d/slipway.conf
	grep -qx br_netfilter modules || return 0
	# Without these, a Service's answer from a pod on the same bridge would bypass kube-proxy's rules.
	printf 'net.bridge.bridge-nf-call-%s = 1\n' iptables ip6tables >/etc/sysctl.d/99-slipway-bridge.conf
	sysctl -q -p /etc/sysctl.d/99-slipway-bridge.conf
}

# enable_ipv6 is needed because templates forward only IPv4.
enable_ipv6() {
	echo "[forwarding] Turning it on for IPv6"
	[ -n "$(ip -o -6 address show to "$(cat ipv6)" 2>/dev/null)" ] ||
		fail "No interface has the address $(cat ipv6). Check that the template does not turn IPv6 off."
	mkdir -p /etc/sysctl.d
	echo "net.ipv6.conf.all.forwarding = 1" >/etc/sysctl.d/99-slipway-ipv6.conf
	sysctl -q -p /etc/sysctl.d/99-slipway-ipv6.conf
}

[ "$(kubeadm version -o short)" = "$(cat version)" ] ||
	fail "The template has kubeadm $(kubeadm version -o short), not $(cat version)."
[ ! -e "$state/founded" ] || fail "This machine has run kubeadm init before, and never does so twice."

# This comes before any change, so that another payload can take over from an update that was killed.
[ "$mode" != restore ] || receive_snapshot

# Resetting waits for the next payload, by when the provider has taken this machine out of etcd. Stopping a
# member that still votes could cost the quorum.
if [ -e "$state/tried" ]; then
	kubeadm reset --force --skip-phases remove-etcd-member
	rm -rf /var/lib/etcd/member
	# The kubelet would count the first attempt's crashes on.
	(cd /var/log/pods 2>/dev/null && rm -rf kube-system_*) || true
fi
touch "$state/tried"

[ ! -e mirrors ] || keep_template_hosts
tar -xpf before.tar -C /
trust_authorities
[ ! -e runtime ] || configure_runtime
[ ! -e pre-0000 ] || run_first_commands
free_etcd_directory
[ ! -e ipv6 ] || enable_ipv6
[ ! -e keepalived ] || need keepalived
[ ! -e modules ] || load_modules
systemctl enable --quiet kubelet
await_endpoint

if [ "$mode" = join ]; then
	watched kubeadm join --config "$config"
	# Only a control plane that works may take the virtual address.
	tar -xpf after.tar -C /
	[ ! -e keepalived ] || start_keepalived "$address"
	run_commands post
	exit
fi

touch "$state/founded"
sync "$state/founded"
[ ! -e keepalived ] || start_keepalived "$address"
if [ "$mode" = restore ]; then
	restore_snapshot
	watched kubeadm init --config "$config" --skip-token-print --ignore-preflight-errors DirAvailable--var-lib-etcd
else
	watched kubeadm init --config "$config" --skip-token-print
fi
tar -xpf after.tar -C /
run_commands post
