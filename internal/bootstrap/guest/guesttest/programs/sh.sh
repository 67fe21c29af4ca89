#!/bin/sh
# Runs a script with its redirections and its cd moved into the guest's root, which no program on PATH could do.
sed -e "s|> */|>\"\$GUEST\"/root/|g" -e "s|cd  */|cd \"\$GUEST\"/root/|g" "$1" >"$GUEST/script.$$" || exit
shift
exec /bin/sh "$GUEST/script.$$" "$@"
