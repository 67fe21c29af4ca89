#!/bin/sh
# Slipway's boot agent. It publishes a public key, runs the payload that it is then sent, and reports
# through guestinfo. After one success it runs nothing again.
#
# Usage: agent sealed|plain [balancer]
set -u
umask 077

delivery=$1
role=${2:-node}
state=${STATE_DIRECTORY:?}
work=${RUNTIME_DIRECTORY:?}

get() { vmware-rpctool "info-get guestinfo.slipway.$1" 2>/dev/null; }

# Reading first keeps an unchanged value from waking vCenter, and restores one that a power cycle lost.
put() { [ "$(get "$1")" = "$2" ] || vmware-rpctool "info-set guestinfo.slipway.$1 $2" >/dev/null; }

# Bootstrap tokens, PEM blocks and anything else that is long and random stay in the guest.
redact() {
	sed -E -e 's/-----BEGIN .*-----END [A-Z ]*-----/[removed]/' \
		-e '/-----BEGIN /,/-----END /c[removed]' \
		-e 's/[a-z0-9]{6}\.[a-z0-9]{16}/[removed]/g' \
		-e 's/[A-Za-z0-9+\/]{43,}=+/[removed]/g' \
		-e 's/[A-Za-z0-9+=]{32,}[A-Za-z0-9+\/=]*/[removed]/g'
}

# report ID STATE [STAGE]. The log goes first, so that whoever sees a failure finds its lines.
report() {
	printf '%s\n' "$*" >"$state/status"
	put log "$(redact <"$state/log" | tail -n 40 | cut -c 1-400 | openssl base64 -A)"
	put status "$*"
}

announce() {
	put kubeadm "$version"
	put key "$public_key"
}

kubeadm_version() {
	if [ "$role" = balancer ]; then echo none; else kubeadm version -o short; fi
}

# Lines such as "[kubelet-start] ..." name kubeadm's phase.
stage() { sed -n 's/^\[\([a-z-]*\)\].*/\1/p' "$state/log" | tail -n 1; }

# whole_payload prints nothing until the rest of a long one is there too. Both values start with the ID.
whole_payload() {
	first=$(get payload)
	case $first in
	*" +")
		rest=$(get payload-rest)
		[ "${rest%% *}" != "${first%% *}" ] || printf %s "${first% +}${rest#* }"
		;;
	*) printf %s "$first" ;;
	esac
}

unpack() {
	rm -rf "$work/payload" && mkdir "$work/payload" || return
	if [ "$delivery" = sealed ]; then
		# A file, not a pipe: nothing may be unpacked before the whole is authenticated.
		printf %s "$1" | openssl base64 -d -A |
			openssl cms -decrypt -binary -inform DER -inkey "$state/key" -out "$work/payload/archive"
	else
		printf %s "$1" | openssl base64 -d -A >"$work/payload/archive"
	fi && tar -xzf "$work/payload/archive" -C "$work/payload"
}

run() {
	report "$1" running unpack
	(
		unpack "$2" && cd "$work/payload" && sh ./run
		echo $? >"$work/result.new" && mv "$work/result.new" "$work/result"
	) >"$state/log" 2>&1 </dev/null &
	until [ -e "$work/result" ]; do
		sleep 1
		report "$1" running "$(stage)"
	done
	wait
	result=$(cat "$work/result")
	rm -rf "$work/payload" "$work/result"
	return "$result"
}

# finish also runs at each later boot, since vSphere forgets what a guest has set when the VM is powered off.
finish() {
	touch "$state/done"
	sync "$state/done" "$state"
	rm -f "$state/key"
	report "$last" "done"
	exit
}

touch "$state/log"
last=boot outcome=waiting
[ ! -s "$state/status" ] || read -r last outcome _ <"$state/status"
[ ! -e "$state/done" ] || finish

[ -s "$state/key" ] || {
	openssl genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:3072 -out "$state/key.new" 2>"$state/log" &&
		mv "$state/key.new" "$state/key" && : >"$state/log"
}
if ! public_key=$(openssl pkey -in "$state/key" -pubout -outform DER 2>>"$state/log" | openssl base64 -A) ||
	[ -z "$public_key" ] || ! version=$(kubeadm_version 2>>"$state/log"); then
	report boot failed
	exit 1
fi

if [ "$last" = boot ]; then
	outcome=waiting
elif [ "$outcome" = running ]; then
	echo "The machine restarted while it was joining." >>"$state/log"
	outcome=failed
fi

until [ "$outcome" = "done" ]; do
	announce
	report "$last" "$outcome"
	payload=$(whole_payload)
	id=${payload%% *}
	if [ -z "$payload" ] || [ "$id" = "$last" ]; then
		sleep 1
		continue
	fi
	last=$id
	if run "$id" "${payload#* }"; then outcome="done"; else outcome=failed; fi
done

finish
