#!/bin/sh
# Runs a script with its redirections moved into the guest's root, which no program on PATH could do.
sed "s|> */|>\"\$GUEST\"/root/|g" "$1" >"$GUEST/script.$$" || exit
shift
exec /bin/sh "$GUEST/script.$$" "$@"
