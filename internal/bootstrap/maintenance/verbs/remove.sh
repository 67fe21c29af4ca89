#!/bin/sh
# Uninstalls the agent. It answers with its copy of the keys in memory, and ends when it finds these gone.
set -eu

systemctl disable --quiet slipway-maintenance.service
rm -rf /etc/systemd/system/slipway-maintenance.service /etc/slipway/maintenance
sync /etc/slipway
