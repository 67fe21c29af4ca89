#!/bin/sh
# Answers every HTTP request on a port, 8080 unless given, with the pod's name.
exec socat "TCP-LISTEN:${1:-8080},fork,reuseaddr,backlog=128" EXEC:/usr/local/libexec/respond
