#!/bin/sh
# Makes this machine's etcd member the only one of a new etcd cluster, with all that its log holds. The file mode says:
#   rehearse  do it to a copy, print what was found, and throw the copy away
#   apply     stop the control plane's pods, do it to a copy, put that in place, and keep the original
#   resume    only start the pods that an interrupted run has left stopped
#
# It does not use --force-new-cluster. That drops the entries which a follower has stored but not yet heard to be
# committed, such as the last acknowledged write. It also keeps the cluster's ID, and lets the revision go back.
set -eu

data=$(cd /var/lib/etcd && pwd)
kubernetes=$(cd /etc/kubernetes && pwd)
stopped=$kubernetes/manifests-stopped-for-recovery
work=$data/recovery
image=${STATE_DIRECTORY:?}/etcd-image
request=$PWD
mode=$(cat mode)
server=

fail() {
	echo "$*" >&2
	exit 1
}

# from_manifest PREFIX prints what follows it on a line of etcd's manifest.
from_manifest() {
	cat "$kubernetes/manifests/etcd.yaml" "$stopped/etcd.yaml" 2>/dev/null | sed -n "s/^[ -]*$1//p" | head -n 1
}

# The others go too, so that they start with no cache and no back-off. A reboot leaves them all stopped.
stop_pods() {
	mkdir -p "$stopped"
	for pod in etcd kube-apiserver kube-controller-manager kube-scheduler; do
		[ ! -e "$kubernetes/manifests/$pod.yaml" ] || mv "$kubernetes/manifests/$pod.yaml" "$stopped"
	done
	sync
	# A kubelet that has not heard from the API since it started ignores a removed manifest, and keeps the pod running.
	# A new one knows nothing of these pods, and so neither stops nor restarts them.
	systemctl restart kubelet
	for _ in $(seq 24); do
		kill_static_pods "$name" etcd kube-apiserver kube-controller-manager kube-scheduler
		# etcd holds this lock for as long as it runs.
		! flock --wait 5 "$data/member/snap/db" true || return 0
	done
	fail "etcd does not stop; see the journals of containerd and the kernel"
}

# etcd is the last, so a member that serves shows that none is left out. With no data it would start an empty cluster.
start_pods() {
	[ -d "$stopped" ] && [ -d "$data/member" ] || return 0
	for pod in kube-scheduler kube-controller-manager kube-apiserver etcd; do
		[ ! -e "$stopped/$pod.yaml" ] || mv "$stopped/$pod.yaml" "$kubernetes/manifests"
	done
	rm -d "$stopped"
	sync
}

# finish_swap is for a run that ended between moving the old data away and moving the new data in.
finish_swap() {
	[ -d "$data/member" ] || [ ! -d "$stopped" ] || mv "$work/new/member" "$data/member"
	[ -d "$data/member" ] || fail "it has no data in /var/lib/etcd/member"
}

check_room() {
	needed=$(du -sk "$data/member" | awk '{ print 2 * int($1 / 1024) + 256 }')
	free=$(df -Pk "$data" | awk 'NR == 2 { print int($4 / 1024) }')
	[ "$free" -ge "$needed" ] || fail "two copies of its data need $needed MiB in /var/lib/etcd, and $free MiB are free; make room there"
}

unmount_image() { ctr -n k8s.io images unmount --rm "$image" >/dev/null 2>&1 || true; }

mount_image() {
	unmount_image
	mkdir -p "$image"
	ctr -n k8s.io images mount "$(from_manifest 'image: ')" "$image" >/dev/null
}

# start_etcd DIRECTORY BATCH runs it on sockets that only root can reach, and with no keys, so that it talks to no other member.
# With a BATCH of 1, each entry that it applies is on disk at once. 0 is the default.
start_etcd() {
	"$image/usr/local/bin/etcd" --data-dir "$1" --name "$name" --quota-backend-bytes -1 --backend-batch-limit "$2" \
		--listen-peer-urls unix://peer:0 --listen-metrics-urls unix://metrics:0 \
		--listen-client-urls unix://client:0 --advertise-client-urls unix://client:0 >log 2>&1 &
	server=$!
}

stop_etcd() {
	[ -n "$server" ] || return 0
	kill "$server" 2>/dev/null || true
	wait "$server" 2>/dev/null || true
	server=
}

# ask SOCKET PATH [OPTION...]
ask() {
	socket=$1 path=$2
	shift 2
	curl --silent --fail --max-time 10 --noproxy '*' --unix-socket "./$socket:0" "$@" "http://localhost$path"
}

# await COMMAND repeats it for as long as etcd runs. The request's own time limit is the deadline.
await() {
	until "$@"; do
		kill -0 "$server" 2>/dev/null || fail "etcd does not run on a copy of its data: $(tail -n 3 log | cut -c 1-400)"
		sleep 0.2
	done
}

# logged NAME prints a number of the line in which Raft says what it has found on disk.
logged() { sed -n "s/.*newRaft .*[[ ]$1: \([0-9]*\).*/\1/p" log | head -n 1; }

# varint NUMBER prints it in the encoding of protocol buffers. The shell's numbers have a sign, which the mask takes off.
varint() {
	rest=$(($1))
	while [ $((rest >> 7)) -ne 0 ]; do
		printf %b "\\0$(printf %o $((rest & 127 | 128)))"
		rest=$((rest >> 7 & 0x01ffffffffffffff))
	done
	printf %b "\\0$(printf %o "$rest")"
}

# field NUMBER VALUE prints one of a raftpb.Message.
field() {
	varint $(($1 << 3))
	varint "$2"
}

# heartbeat is what a leader would send to say that the whole log is committed: its type, to, from, term and commit.
heartbeat() {
	digits=$(printf %16s "$member" | tr ' ' 0)
	field 1 8
	field 2 $((0x${digits%????????} << 32 | 0x${digits#????????}))
	field 3 1
	field 4 "$(logged term)"
	field 8 "$index"
}

has_applied_all() {
	ask metrics /metrics | awk -v last="$index" '$1 == "etcd_server_proposals_applied_total" && $2 >= last + 0 { done = 1 } END { exit !done }'
}

# apply_log does what Raft would have done had this member won an election. An entry that was never committed is
# one whose client got no answer, and so had to reckon with either outcome.
apply_log() {
	mkdir -p old/member
	# The log comes second, so that it is not behind the database if etcd still runs.
	cp -a "$data/member/snap" "$data/member/wal" old/member
	start_etcd old 1
	await ask peer /members --dump-header headers --output members
	member=$(sed -n 's/.*newRaft \([0-9a-f]*\) .*/\1/p' log | head -n 1)
	cluster=$(tr -d '\r' <headers | awk 'tolower($1) == "x-etcd-cluster-id:" { print $2 }')
	term=$(logged lastterm)
	index=$(logged lastindex)
	[ -n "$index" ] || fail "this version of etcd does not say where its log ends"
	version=$("$image/usr/local/bin/etcd" --version | awk 'NR == 1 { print $3 }')
	heartbeat >message
	ask peer /raft --data-binary @message --header "X-Etcd-Cluster-ID: $cluster" \
		--header "X-Server-Version: $version" --header "X-Min-Cluster-Version: $version" ||
		fail "etcd does not commit the end of its log: $(tail -n 3 log | cut -c 1-400)"
	await has_applied_all
	await ask peer /members --output members
	stop_etcd
}

# The token gives the cluster a new ID, so no old member can speak to it. The jump in revision, past whatever the lost
# members had, makes every client drop what it has cached.
restore() {
	# Images of etcd 3.5 may lack etcdutl, and their etcdctl can still restore.
	tool=$image/usr/local/bin/etcdutl
	[ -x "$tool" ] || tool=$image/usr/local/bin/etcdctl
	peer=$(from_manifest 'initial-advertise-peer-urls=')
	"$tool" snapshot restore old/member/snap/db --skip-hash-check --data-dir new --name "$name" \
		--initial-cluster "$name=$peer" --initial-advertise-peer-urls "$peer" --initial-cluster-token "after-$cluster" \
		--bump-revision 1000000000 --mark-compacted >log 2>&1 || fail "its database cannot be restored: $(tail -n 3 log | cut -c 1-400)"
	rm -rf old
}

# try_restored shows that it serves. The request names the alarms that are about members which it no longer has.
try_restored() {
	start_etcd new 0
	await ask client /v3/maintenance/alarm --data '{"action": "GET"}' --output alarms
	for alarm in "$request"/disarm-*; do
		[ ! -e "$alarm" ] || ask client /v3/maintenance/alarm --data "@$alarm" --output disarmed || fail "an alarm cannot be cleared"
	done
	stop_etcd
}

swap() {
	kept=$data/before-recovery/$(date -u +%Y%m%dT%H%M%SZ)
	mkdir -p "$kept"
	sync
	flock --nonblock "$data/member/snap/db" mv "$data/member" "$kept/member" || fail "etcd has started again; run the command once more"
	mv "$work/new/member" "$data/member"
	sync
}

clean_up() {
	stop_etcd
	cd "$request"
	unmount_image
	finish_swap
	rm -rf "$work"
	[ "$mode" = rehearse ] || start_pods
}

finish_swap
trap clean_up EXIT
trap 'exit 1' TERM
[ "$mode" != resume ] || exit 0

rm -rf "$work"
check_room
mount_image
name=$(from_manifest 'name=')
[ "$mode" != apply ] || stop_pods
mkdir -m 700 "$work"
cd "$work"
apply_log
restore
try_restored
[ "$mode" != apply ] || swap
printf '{"member": "%s", "term": %s, "index": %s, "members": %s, "alarms": %s}\n' "$member" "$term" "$index" "$(cat members)" "$(cat alarms)"
