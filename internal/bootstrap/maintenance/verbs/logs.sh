#!/bin/sh
# Prints a tar of the last lines of each log that the file "names" lists, and of the static pods' names.
set -eu

node=$(cat node)
lines=$(cat lines)

static_pods() (
	cd /var/log/pods 2>/dev/null || exit 0
	printf '%s\n' ./* | sed -n "s/^[^_]*_\(.*\)-${node}_.*/\1/p" | sort -u
)

# pod_log needs no runtime. It reads every run that the kubelet has kept, and joins the lines that the runtime has split.
pod_log() (
	cd /var/log/pods
	# shellcheck disable=SC2012 # The kubelet names these files.
	ls -tr ./*_"$1-$node"_*/*/*.log ./*_"$1-$node"_*/*/*.log.*[0-9] 2>/dev/null | while read -r file; do tail -n "$lines" "$file"; done |
		awk '{ start = partial ? "" : $1 " "; partial = $3 == "P"; sub(/^[^ ]* [^ ]* [^ ]* ?/, ""); printf "%s%s%s", start, $0, partial ? "" : "\n" }'
)

journal() { journalctl --quiet --no-pager --no-hostname --utc --output short-iso --lines "$lines" "$@"; }

agent_log() { [ ! -e "$STATE_DIRECTORY/$1" ] || cat "$STATE_DIRECTORY/$1"; }

log() {
	case $1 in
	join) agent_log log ;;
	commands) agent_log commands.log ;;
	kernel) journal _TRANSPORT=kernel ;;
	journal) journal ;;
	*) if grep -qxF -e "$1" pods; then pod_log "$1"; else journal --unit "$1"; fi ;;
	esac
}

# shorten BYTES keeps whole lines only, since part of a secret could not be recognised.
shorten() {
	for file in logs/*; do
		[ "$(wc -c <"$file")" -gt "$1" ] || continue
		tail -c "$1" "$file" | tail -n +2 >shorter
		mv shorter "$file"
		echo "${file#logs/}" >>shortened
	done
}

mkdir logs
: >shortened
static_pods >pods
size=1048576
while read -r name; do
	log "$name" 2>&1 </dev/null | tail -n "$lines" | tail -c $((size + 1)) >"logs/$name"
done <names

# guestinfo carries about 370 KiB.
until shorten "$size" && tar -cf answer.tar logs pods shortened && [ "$(gzip <answer.tar | wc -c)" -le 360000 ]; do
	size=$((size * 2 / 3))
	[ "$size" -gt 0 ]
done
cat answer.tar
