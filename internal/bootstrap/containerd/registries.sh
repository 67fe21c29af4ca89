#!/bin/sh
# These are put in front of a node's join, and of the request that changes its registries. The file mirrors lists the registries.

# render_runtime_configuration writes containerd's configuration as it is to runtime.toml, and as it must be to changed.toml.
# It starts from the one in effect, so that all else stays as the template has it.
render_runtime_configuration() {
	current=/etc/containerd/config.toml
	[ -e "$current" ] || current=/usr/share/containerd/config.toml
	if [ -e "$current" ]; then containerd --config "$current" config dump; else containerd config default; fi >runtime.toml
	pause=
	[ ! -s runtime ] || pause=$(kubeadm config images list --image-repository "$(cat runtime)" --kubernetes-version "$(cat version)" | grep '/pause:')
	# The dump has what the imports held, and mirrors in the old form exclude a directory of them.
	grep -q 'registry\.mirrors\.' runtime.toml && directory= || directory=/etc/containerd/certs.d
	[ -n "$directory" ] || [ ! -e mirrors ] ||
		fail "The template's containerd has registry.mirrors, which exclude the setting registries. Remove one of them."
	mkdir -p /etc/containerd
	# From 2.1, containerd takes a list of directories for one, unless it pulls in the older way. The pair that
	# 2.2.0 and 2.2.1 have by default gives way to the one directory, and a template's own list is made to work.
	pair=/etc/containerd/certs.d:/etc/docker/certs.d
	listed=$(grep "config_path = .*:" runtime.toml | grep -v "= .$pair.\$") || true
	pair=$pair listed=$listed pause=$pause directory=$directory awk '
		/^ *\[/ { registry = /\.registry\]/ }
		$1 == "imports" { next }
		registry && $1 == "config_path" {
			path = substr($3, 2, length($3) - 2)
			if (path == "" || path == ENVIRON["pair"]) $0 = "config_path = \"" ENVIRON["directory"] "\""
		}
		($1 == "sandbox_image" || $1 == "sandbox") && ENVIRON["pause"] != "" { $0 = $1 " = \"" ENVIRON["pause"] "\"" }
		$1 == "use_local_image_pull" && ENVIRON["listed"] != "" { $0 = $1 " = true" }
		{ print }' runtime.toml >changed.toml
	[ ! -e mirrors ] || grep -A 1 '\.registry\]' changed.toml | grep -qE "config_path = .(.*:)?$directory/?[:'\"]" ||
		fail "The template's containerd has a config_path without $directory, so it would ignore the setting registries. Remove one of them."
}

# write_configuration SOURCE TARGET keeps the target's mode, unless there are credentials. Those may come from an import
# that only root can read.
write_configuration() {
	if grep -qE "^ *(password|auth|identitytoken) *= *['\"][^'\"]" "$1"; then
		touch "$2"
		chmod 600 "$2"
	fi
	cat "$1" >"$2"
}

# keep_template_hosts notes each registry as ours, in a file that holds the hosts.toml which the template has for it, if any.
# That comes back when the registry is removed from the settings.
keep_template_hosts() {
	mkdir -p /etc/slipway/registries
	etc=$(cd /etc && pwd)
	while read -r registry; do
		kept=$etc/slipway/registries/$registry
		hosts=$etc/containerd/certs.d/$registry/hosts.toml
		[ ! -e "$kept" ] || continue
		if [ -e "$hosts" ]; then cp -p "$hosts" "$etc/slipway/hosts.new"; else : >"$etc/slipway/hosts.new"; fi
		mv "$etc/slipway/hosts.new" "$kept"
		sync "$kept" "${kept%/*}"
	done <mirrors
}
