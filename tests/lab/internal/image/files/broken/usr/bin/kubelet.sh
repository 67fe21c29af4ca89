#!/bin/sh
echo 'kubelet: this template is broken on purpose' >&2
exit 1
