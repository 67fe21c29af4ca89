#!/bin/sh
# Ignition labels what it writes, and this guest has no SELinux.
cat >/dev/null
