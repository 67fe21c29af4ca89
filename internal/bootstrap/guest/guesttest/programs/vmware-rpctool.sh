#!/bin/sh
# Keeps each guestinfo key in a file.
request=${1#* }
case $1 in
"info-get "*) exec cat "$GUEST/guestinfo/$request" ;;
"info-set "*)
	printf %s "${request#* }" >"$GUEST/value.$$"
	exec "$GUEST/real/mv" "$GUEST/value.$$" "$GUEST/guestinfo/${request%% *}"
	;;
*) exit 1 ;;
esac
