#!/bin/sh
# netplan finds a card by its permanent address, which a vmxnet3 has and a veth lacks. A file in /etc hides netplan's.
set -eu
for file in /run/systemd/network/*-netplan-*.network; do
	if grep -qs '^PermanentMACAddress=' "$file"; then
		sed 's/^PermanentMACAddress=\(.*\)/MACAddress=\1/' "$file" >"/etc/systemd/network/${file##*/}"
	fi
done
