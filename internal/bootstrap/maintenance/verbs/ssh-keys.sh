#!/bin/sh
# Puts the lines of the file keys in the place of those that came from sshAuthorizedKeys. Every other line stays.
# Ours are the keys of the first boot, which the join has listed, and the lines with our comment.
set -eu
umask 077

first_boot=$(cd /etc/slipway && pwd)/first-boot-ssh-keys
: >none
[ -e "$first_boot" ] || first_boot=none

# cloud_init_accounts asks cloud-init, since the template decides the default user, root's login and the files' paths.
cloud_init_accounts() {
	program=$(command -v cloud-init) || {
		echo "cloud-init is gone from this machine, and only it knows which account has the keys" >&2
		exit 1
	}
	# shellcheck disable=SC2046 # The interpreter may come with an option.
	$(sed -n '1s/^#! *//p' "$program") - <<-'PYTHON'
		from cloudinit import ssh_util, stages, util
		from cloudinit.distros import ug_util
		init = stages.Init()
		user, _ = ug_util.extract_default(ug_util.normalize_users_groups(init.cfg, init.distro)[0])
		accounts = {user: "keys"} if user else {}
		accounts["root"] = "none" if util.get_cfg_option_bool(init.cfg, "disable_root", True) else "keys"
		for name, lines in accounts.items(): print(name, lines, ssh_util.extract_authorized_keys(name)[0])
	PYTHON
}

ignition_accounts() {
	account=$(getent passwd core) || {
		echo "this machine has no user core" >&2
		exit 1
	}
	echo "core keys $(echo "$account" | cut -d : -f 6)/.ssh/authorized_keys"
}

# rewrite USER LINES FILE replaces the file in one step, with its owner and mode.
rewrite() {
	if [ ! -e "$3" ]; then
		[ -s "$2" ] || return 0
		if [ ! -d "${3%/*}" ]; then
			mkdir "${3%/*}"
			chown "$1:" "${3%/*}"
		fi
		touch "$3"
		chown "$1:" "$3"
	fi
	file=$(readlink -f "$3")
	awk 'FILENAME == ARGV[1] { ours[$0]; next }
		$NF ~ /^slipway-managed(:|$)/ { next }
		{ for (i = 1; i <= NF; i++) if ($i in ours) next; print }' "$first_boot" "$file" >others
	cp -p "$file" "$file.slipway"
	cat others "$2" >"$file.slipway"
	sync "$file.slipway"
	mv "$file.slipway" "$file"
	sync "${file%/*}"
	! command -v restorecon >/dev/null || restorecon "${file%/*}" "$file"
}

if [ -e ignition ]; then ignition_accounts; else cloud_init_accounts; fi >accounts
while read -r user lines path; do
	# Flatcar builds authorized_keys anew from these, which would bring a removed key back.
	if [ -d "$path.d" ]; then
		for fragment in "$path.d"/*; do
			[ ! -f "$fragment" ] || rewrite "$user" none "$fragment"
		done
		rewrite "$user" "$lines" "$path.d/ignition"
	fi
	rewrite "$user" "$lines" "$path"
done <accounts
