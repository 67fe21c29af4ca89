#!/bin/sh
# Writes the hosts.toml of each registry in the file mirrors, and takes back those that are no longer in it. containerd
# reads them at each pull. The functions of package containerd's registries.sh are put in front of this.
set -eu
umask 022

fail() {
	echo "$*" >&2
	exit 1
}

# put SOURCE TARGET never lets containerd read half a file.
put() {
	cp -p "$1" "$2.new"
	sync "$2.new"
	mv "$2.new" "$2"
	sync "${2%/*}"
}

settings_in() { grep -v '^ *imports' "$1" | tr -d ' '; }

# restart_with keeps the owner and mode of the template's configuration, which may hold credentials.
restart_with() {
	config=$etc/containerd/config.toml
	[ ! -e "$config" ] || cp -p "$config" next.toml
	write_configuration "$1" next.toml
	put next.toml "$config"
	systemctl daemon-reload
	systemctl restart containerd
}

# use_hosts_files is for a node whose containerd does not read them yet. Its containers outlive the restart.
use_hosts_files() {
	render_runtime_configuration
	# This is left over if a request was stopped between the new configuration and the restart.
	due=$etc/slipway/containerd-restart-due
	[ -e "$due" ] || [ "$(settings_in runtime.toml)" != "$(settings_in changed.toml)" ] || return 0
	[ "$(systemctl show --property KillMode --value containerd)" = process ] ||
		fail "containerd must restart to read the setting registries, and without KillMode=process in its unit that would stop the pods"
	cat runtime.toml >former.toml
	# shellcheck disable=SC2154 # render_runtime_configuration sets it.
	[ ! -e "$current" ] || cat "$current" >former.toml
	touch "$due"
	# Flatcar's unit finds its configuration through that variable.
	drop_in=$etc/systemd/system/containerd.service.d/slipway.conf
	mkdir -p "${drop_in%/*}"
	[ -e "$drop_in" ] || printf '[Service]\nEnvironment=CONTAINERD_CONFIG=/etc/containerd/config.toml\n' >"$drop_in"
	if ! restart_with changed.toml; then
		systemctl reset-failed containerd || true
		restart_with former.toml
		rm "$due"
		fail "containerd does not start with the settings for registries, and has its former ones again"
	fi
	rm "$due"
}

etc=$(cd /etc && pwd)
[ ! -s mirrors ] || use_hosts_files
keep_template_hosts

n=0
while read -r registry; do
	mkdir -p "$etc/containerd/certs.d/$registry"
	chmod 600 "hosts-$n"
	put "hosts-$n" "$etc/containerd/certs.d/$registry/hosts.toml"
	n=$((n + 1))
done <mirrors

for kept in "$etc/slipway/registries"/*; do
	registry=${kept##*/}
	if [ ! -e "$kept" ] || grep -qxF "$registry" mirrors; then continue; fi
	hosts=$etc/containerd/certs.d/$registry/hosts.toml
	if [ -s "$kept" ]; then
		put "$kept" "$hosts"
	elif [ -e "$hosts" ]; then
		rm "$hosts"
		sync "${hosts%/*}"
	fi
	rm "$kept"
done
