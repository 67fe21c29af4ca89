#!/bin/sh
# This is put in front of run.sh for a restore. The snapshot goes to the disk, since the payload's directory is in memory.
# shellcheck disable=SC2154 # run.sh sets state, config, name and address.

get() { vmware-rpctool "info-get guestinfo.slipway.$1" 2>/dev/null; }

# report_transfer ROUTE COUNT
report_transfer() { vmware-rpctool "info-set guestinfo.slipway.transfer $transfer $1 $2" >/dev/null; }

payload_id() { get payload | cut -d ' ' -f 1; }

# A URL and its key die with the update that made them, so the next update sends another payload. The agent runs that
# once this one has ended.
is_superseded() {
	newest=$(payload_id)
	[ -n "$own_payload" ] && [ -n "$newest" ] && [ "$newest" != "$own_payload" ]
}

stop_if_superseded() { ! is_superseded || fail "A later update has taken over."; }

downloaded() { echo $(($(wc -c <"$state/snapshot.part"))); }

# become_curl ROUTE takes the place of a background shell, so that killing that ends the download.
become_curl() {
	set -a
	# shellcheck source=/dev/null
	[ ! -e proxy.env ] || . ./proxy.env
	exec curl -q --config "$1.curl" --silent --show-error --fail --globoff --connect-timeout 4 --speed-limit 1024 --speed-time 20 \
		--max-filesize "$encrypted_bytes" --continue-at - --output "$state/snapshot.part" 2>curl.log
}

# watched_download ROUTE ends with curl's status.
watched_download() {
	become_curl "$1" &
	curl=$!
	{
		trap exit TERM
		while kill -0 "$curl"; do
			report_transfer "$1" "$(downloaded)"
			! is_superseded || kill "$curl"
			sleep 1 &
			wait $!
		done
	} >/dev/null 2>&1 &
	reporter=$!
	status=0
	wait "$curl" 2>/dev/null || status=$?
	{ kill "$reporter" && wait "$reporter"; } 2>/dev/null || true
	return "$status"
}

# download ROUTE gives up within seconds on a URL that has sent nothing, and is more patient with one that has.
download() {
	most=$(downloaded) tries=2
	while :; do
		ended=0
		watched_download "$1" || ended=$?
		stop_if_superseded
		size=$(downloaded)
		report_transfer "$1" "$size"
		[ "$size" -ne "$encrypted_bytes" ] || return 0
		tries=$((tries - 1))
		if [ "$ended" -eq 0 ]; then
			# A proxy may answer with a page of its own.
			echo "the answer is not the snapshot" >curl.log
			: >"$state/snapshot.part"
			tries=0
		elif [ "$ended" -eq 33 ]; then
			# The server cannot resume.
			: >"$state/snapshot.part"
		elif [ "$size" -gt "$most" ]; then
			most=$size tries=10
		fi
		[ "$tries" -gt 0 ] || break
		sleep 1
	done
	echo "The download failed: $1: $(head -n 1 curl.log | conceal)"
	return 1
}

decrypt() { openssl enc -d -aes-256-ctr -pbkdf2 -iter 10000 -md sha256 -pass file:snapshot-password; }

# unpack_snapshot COMMAND turns what has come into the snapshot, and leaves none unless its SHA-256 is right.
unpack_snapshot() {
	echo "[check-snapshot] Comparing its SHA-256"
	sum=$("$@" <"$state/snapshot.part" | tee "$state/snapshot" | openssl dgst -sha256 -r)
	: >"$state/snapshot.part"
	[ "${sum%% *}" = "$(cat snapshot-sha256)" ] && [ "$(wc -c <"$state/snapshot")" -eq "$bytes" ] && return
	rm -f "$state/snapshot"
	return 1
}

download_snapshot() {
	for route in bucket provider; do
		[ -e "$route.curl" ] || continue
		download "$route" || continue
		unpack_snapshot decrypt && return
		echo "The download failed: $route: it was damaged on its way"
		echo "[receive-snapshot] Starting again"
	done
	return 1
}

# fetch_batch fails until batch $1 has been read whole: its parts need not arrive with its header.
fetch_batch() {
	printf '%s\n' "$(get batch)" >header
	read -r number parts sum batch_transfer is_last <header
	[ "$number $batch_transfer" = "$1 $transfer" ] || return
	for part in $(seq "$parts"); do get "part$part"; done | tr -d '\n' | openssl base64 -d -A >sealed
	[ "$(sha256sum <sealed)" = "$sum  -" ]
}

receive_batches() {
	: >"$state/snapshot.part"
	batch=0 is_last=false
	report_transfer guestinfo 0
	until [ "$is_last" = true ]; do
		batch=$((batch + 1)) tries=6000
		until fetch_batch "$batch"; do
			tries=$((tries - 1))
			[ "$tries" -gt 0 ] || fail "The snapshot stopped arriving."
			[ $((tries % 10)) -ne 0 ] || stop_if_superseded
			sleep 0.1
		done
		openssl cms -decrypt -binary -inform DER -inkey "$state/key" -in sealed -out piece
		cat piece >>"$state/snapshot.part"
		report_transfer guestinfo "$batch"
	done
	unpack_snapshot gzip -d || fail "The snapshot was damaged on its way."
}

# The disk holds the snapshot twice: first beside what was downloaded, and then beside etcd's data.
check_room() {
	free=$(df -Pk "$state" | awk 'NR == 2 { print $4 }')
	[ "$free" -ge $((2 * bytes / 1024)) ] ||
		fail "[broken] the restore needs $((2 * bytes / 1048576 + 1)) MiB on the node's disk, and $((free / 1024)) are free; raise controlPlane.disk"
}

receive_snapshot() {
	transfer=$(cat snapshot-transfer)
	bytes=$(cat snapshot-bytes)
	# OpenSSL's header, with the salt.
	encrypted_bytes=$((bytes + 16))
	own_payload=$(payload_id)
	rm -f "$state/snapshot"
	: >"$state/snapshot.part"
	check_room
	# The bucket's certificate, or the proxy's, may need them.
	trust_authorities
	echo "[receive-snapshot] $bytes bytes"
	download_snapshot || receive_batches
	rm -f "$state/snapshot.part"
}

restore_snapshot() {
	echo "[restore-snapshot] Writing the data directory"
	image=$(kubeadm config images list --config "$config" | grep '/etcd:')
	ctr -n k8s.io images list -q | grep -qxF "$image" || watched kubeadm config images pull --config "$config"
	mkdir image
	ctr -n k8s.io images mount "$image" "$PWD/image" >/dev/null
	# Images of etcd 3.5 may lack etcdutl, and their etcdctl can still restore.
	tool=image/usr/local/bin/etcdutl
	[ -x "$tool" ] || tool=image/usr/local/bin/etcdctl
	peer=https://$(bracketed "$address"):2380
	# The jump in revision makes the surviving kubelets and controllers drop what they have cached.
	restored=0
	"$tool" snapshot restore "$state/snapshot" --data-dir /var/lib/etcd --name "$name" \
		--initial-cluster "$name=$peer" --initial-advertise-peer-urls "$peer" \
		--bump-revision 1000000000 --mark-compacted || restored=$?
	ctr -n k8s.io images unmount --rm "$PWD/image" >/dev/null
	rm -f "$state/snapshot"
	return "$restored"
}
