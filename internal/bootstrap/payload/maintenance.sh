#!/bin/sh
# This is put in front of run.sh and of balance.sh, so that a machine whose join fails can be asked for its logs.

install_maintenance_agent() {
	tar -xpf maintenance.tar -C / &&
		sync /etc/systemd/system/slipway-maintenance.service /etc/slipway/maintenance/* /etc/slipway/maintenance/verbs/* &&
		systemctl enable --now --quiet slipway-maintenance.service
}

install_maintenance_agent || fail "The maintenance agent could not be installed."
