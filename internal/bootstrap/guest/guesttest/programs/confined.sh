#!/bin/sh
# Runs the real program of this name, with each absolute path moved into the guest's root.
for argument; do
	shift
	case $argument in
	"$GUEST"/*) ;;
	/*) argument=$GUEST/root$argument ;;
	esac
	set -- "$@" "$argument"
done
exec "$GUEST/real/${0##*/}" "$@"
