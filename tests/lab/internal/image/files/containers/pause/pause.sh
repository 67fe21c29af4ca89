#!/bin/sh
# Holds a pod's namespaces. As their first process it gets only the signals that it asks for.
trap 'exit 0' INT TERM
sleep infinity &
wait
