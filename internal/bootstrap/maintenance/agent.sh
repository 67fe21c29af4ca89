#!/bin/sh
# Slipway's maintenance agent. It serves one asker at a time through guestinfo:
#
#   open   is answered with "ready" and a challenge, which is a one-time X25519 key that is kept only in memory.
#   run    names that challenge and holds the sealed request. It is answered with "running", and then "answered".
#   close  frees the agent for the next asker.
#
# Each message is an Ed25519 signature followed by what it signs, in base64. Time is the uptime, never the clock.
set -u
umask 077

home=$(cd /etc/slipway/maintenance && pwd) || exit
cd "${RUNTIME_DIRECTORY:?}" || exit
# The verb "remove" deletes the originals, and must still be answered.
cp "$home/cluster.pub" "$home/node.key" . && node=$(cat "$home/node") || exit

part_size=63488
max_parts=8

get() { vmware-rpctool "info-get guestinfo.slipway.maintenance.$1" 2>/dev/null; }

put() {
	for _ in 1 2 3 4 5; do
		vmware-rpctool "info-set guestinfo.slipway.maintenance.$1 $2" >/dev/null && return
		sleep 1
	done
}

# A guest cannot remove a key, so it leaves a dash.
erase() { case $(get "$1") in "" | -) ;; *) put "$1" - ;; esac; }

now() (cd /proc && cut -d . -f 1 uptime)

# say STATE [PARTS DIGEST]
say() {
	echo "slipway-status-1 $node $1 ${asker:--} ${challenge:--} ${2:-0} ${3:--}" >status
	openssl pkeyutl -sign -rawin -inkey node.key -in status -out signature &&
		put status "$(cat signature status | openssl base64 -A)"
}

release() {
	rm -rf exchange
	asker='' challenge=''
}

clean_up() {
	release
	for n in $(seq "$max_parts"); do erase "part$n"; done
	erase status
}

# cipher DIRECTION ARGUMENTS. The password is an X25519 secret, so it needs no stretching.
cipher() {
	{ printf 'slipway-%s-1 ' "$1" && openssl base64 -A -in exchange/secret; } >exchange/password || return
	shift
	openssl enc -aes-256-ctr -pbkdf2 -iter 1 -md sha256 -pass file:exchange/password "$@"
}

# open ASKER LIFETIME
open() {
	mkdir -p exchange/files && openssl genpkey -algorithm X25519 -out exchange/key || return
	asker=$1 lifetime=$2
	challenge=$(openssl pkey -in exchange/key -pubout -outform DER | openssl base64 -A)
	deadline=$(($(now) + lifetime))
	say ready
}

unseal() {
	printf %s "$asker" | openssl base64 -d -A >exchange/asker &&
		openssl pkeyutl -derive -inkey exchange/key -peerform DER -peerkey exchange/asker -out exchange/secret &&
		tail -n +2 message | cipher request -d -out exchange/request &&
		tar -xzmf exchange/request -C exchange
}

# run_verb sets outcome to the exit status, or to "unknown".
run_verb() {
	read -r verb limit <exchange/verb
	outcome=unknown
	[ -f "$home/verbs/$verb.sh" ] || return 0
	echo "Running $verb"
	(cd exchange/files && exec timeout -k 10 "$limit" sh "$home/verbs/$verb.sh") >exchange/stdout 2>exchange/stderr </dev/null
	outcome=$?
}

seal_answer() {
	{
		echo "$outcome $(tail -c 4096 exchange/stderr | openssl base64 -A)"
		[ "$outcome" != 0 ] || cat exchange/stdout
	} | gzip | cipher answer | openssl base64 -A >exchange/answer
	parts=$((($(wc -c <exchange/answer) + part_size - 1) / part_size))
}

run() {
	say running
	touch exchange/stdout
	outcome=1
	! unseal 2>exchange/stderr || run_verb
	seal_answer
	if [ "$parts" -gt "$max_parts" ]; then
		outcome=large
		seal_answer
	fi
	for n in $(seq "$parts"); do
		put "part$n" "$(tail -c "+$(((n - 1) * part_size + 1))" exchange/answer | head -c "$part_size")"
	done
	digest=$(sha256sum <exchange/answer | cut -c 1-64)
	deadline=$(($(now) + lifetime))
	# The challenge's key goes too, so nothing that guestinfo has held can be opened or run again.
	rm -rf exchange
	say answered "$parts" "$digest"
}

# Only "expired" lets an asker send its request again, since it proves that the request did not run.
expire() {
	[ -n "$asker" ] && [ "$(now)" -ge "$deadline" ] || return 0
	if [ -e exchange/key ]; then
		say expired
		release
	else
		clean_up
	fi
}

verify() {
	printf %s "$1" | openssl base64 -d -A >signed &&
		head -c 64 signed >signature &&
		tail -c +65 signed >message &&
		openssl pkeyutl -verify -rawin -pubin -inkey cluster.pub -in message -sigfile signature
}

# obey fails for a message that it ignores.
obey() {
	verify "$1" >/dev/null 2>&1 || return
	read -r protocol to kind from argument _ <message
	[ "$protocol $to" = "slipway-request-1 $node" ] || return
	case $kind in
	open) [ -z "$asker" ] && open "$from" "$argument" ;;
	run) [ "$from $argument" = "$asker $challenge" ] && [ -e exchange/key ] && run ;;
	close) [ "${asker:-$from}" = "$from" ] && clean_up ;;
	*) return 1 ;;
	esac
}

clean_up
seen='' quick=0
while [ -n "$asker" ] || [ -e "$home/node.key" ]; do
	request=$(get request)
	expire
	if [ -n "$request" ] && [ "$request" != "$seen" ]; then
		seen=$request
		! obey "$request" || quick=25
	fi
	if [ "$quick" -gt 0 ]; then
		quick=$((quick - 1))
		sleep 0.2
	else
		sleep 2
	fi
done
say removed
rm -f node.key
