#!/bin/bash
# At a machine's first boot, this asks the network whether its addresses are in use. If they are free it announces them.
# If one is not, it says so through guestinfo and stops the boot. It never runs again: a node that serves must not give
# way to a newcomer. Templates lack arping, so the kernel does the asking, for a datagram to the discard port.
#
# Usage: probe DIRECTORY NAME configured|unconfigured KIND,CARD,ADDRESS...
# KIND is own, virtual or gateway. CARD is a MAC address, or a pattern for the interface's name.
set -u
umask 077
PATH=$PATH:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin:/usr/share/oem/bin

state=$1 machine=$2 network=$3
shift 3
mkdir -p "$state"
[ "$(cat "$state/probed" 2>/dev/null)" != "$machine" ] || exit 0

# await COMMAND repeats it until it succeeds. All waits share one deadline, so that a dead adapter only delays the boot.
await() {
	until "$@"; do
		[ "$SECONDS" -lt 20 ] || return 1
		sleep 0.1
	done
}

# find_card CARD sets card to its interface.
find_card() {
	local mac
	while read -r card _ mac _; do
		card=${card%@*}
		# shellcheck disable=SC2053
		[[ $mac != "$1" && $card != $1 ]] || return 0
	done < <(ip -brief link show)
	return 1
}

has_carrier() { [[ $(ip -brief link show dev "$1") == *LOWER_UP* ]]; }

# has_address CARD FILTER...
has_address() { [ -n "$(ip -oneline address show dev "$@")" ]; }

is_settled() { has_address "$1" to "$2" -tentative || has_address "$1" to "$2" dadfailed; }

has_link_local() { has_address "$1" to fe80::/10 -tentative; }

answer_for() { ip neighbour show to "$2" dev "$1" | sed -n 's/.*lladdr \([0-9a-f:]*\).*/\1/p'; }

put() {
	for _ in {1..30}; do
		vmware-rpctool "info-set guestinfo.slipway.$1 $2" >/dev/null && return
		sleep 1
	done
}

items=() cards=() raised=() lifted=() asked=() lent=()
for item; do
	IFS=, read -r kind wanted address <<<"$item"
	await find_card "$wanted" || continue
	[[ " ${cards[*]} " == *" $card "* ]] || cards+=("$card")
	if [ "$network" = unconfigured ] && [ -z "$(ip link show dev "$card" up)" ]; then
		ip link set dev "$card" up && raised+=("$card")
	fi
	await has_carrier "$card"
	[[ $address != *:* ]] || await has_link_local "$card"
	[[ $kind != own || $network = unconfigured ]] || await is_settled "$card" "$address"
	items+=("$kind $card $address")
done

# A question that came from the address itself would draw the holder's packets here. The kernel has asked about an IPv6
# address before it took it.
for item in "${items[@]}"; do
	read -r kind card address <<<"$item"
	if [ "$kind" = own ] && has_address "$card" to "$address" -tentative; then
		[[ $address != *:* ]] || continue
		ip -4 address save dev "$card" >"$state/$card.addresses" || continue
		ip -4 route save dev "$card" >"$state/$card.routes" || continue
		ip -4 address flush dev "$card"
		lifted+=("$card")
	elif [ "$kind" = own ]; then
		# One that has failed that check would hide its holder's answer.
		ip address flush dev "$card" to "$address" dadfailed
	fi
	asked+=("$item")
done

for item in "${asked[@]}"; do
	read -r _ card address <<<"$item"
	ip route add "$address" dev "$card"
	(echo >"/dev/udp/$address/9") 2>/dev/null
done
# The kernel asks three times, a second apart.
sleep 2.2

# A router that answers for every address holds none of them.
routers=
for item in "${asked[@]}"; do
	read -r kind card address <<<"$item"
	[ "$kind" != gateway ] || routers+=" $(answer_for "$card" "$address")"
done
conflicts='' taken=''
for item in "${asked[@]}"; do
	read -r kind card address <<<"$item"
	holder=$(answer_for "$card" "$address")
	ip route delete "$address" dev "$card"
	ip neighbour flush to "$address" dev "$card"
	[[ -n $holder && $routers != *"$holder"* ]] || continue
	echo "slipway: $address is in use by $holder"
	conflicts+=" $address=$holder"
	# Whether the virtual address may be in use is for the provider to say.
	[ "$kind" != own ] || taken=yes
done

if [ -n "$taken" ]; then
	for card in "${cards[@]}"; do
		ip link set dev "$card" down
		ip address flush dev "$card"
	done
	put conflicts "${conflicts# }"
	put status "boot failed"
	exec sleep infinity
fi

for card in "${lifted[@]}"; do
	ip address restore <"$state/$card.addresses"
	# It complains of the subnet's route, which has come back with the address.
	ip route restore <"$state/$card.routes"
	rm -f "$state/$card".*
done

# Neighbours may still send to the VM that had an address before. Setting a card's MAC address, even to what it is, makes
# the kernel announce all that it has. An IPv6 address that comes later is announced once it has been checked.
for item in "${items[@]}"; do
	read -r kind card address <<<"$item"
	[[ $kind != own || $address == *:* ]] || has_address "$card" to "$address" || lent+=("$address/32 dev $card")
done
for loan in "${lent[@]}"; do
	# shellcheck disable=SC2086
	ip address add $loan
done
for card in "${cards[@]}"; do
	sysctl -q -e -w "net/ipv4/conf/$card/arp_notify=1" "net/ipv6/conf/$card/ndisc_notify=1"
	read -r _ _ mac _ < <(ip -brief link show dev "$card")
	ip link set dev "$card" address "$mac"
done
for loan in "${lent[@]}"; do
	# shellcheck disable=SC2086
	ip address delete $loan
done
for card in "${raised[@]}"; do ip link set dev "$card" down; done

[ -z "$conflicts" ] || put conflicts "${conflicts# }"
echo "$machine" >"$state/probed"
sync "$state/probed"
