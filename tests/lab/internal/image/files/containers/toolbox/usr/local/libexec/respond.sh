#!/bin/sh
# Reads a request up to its blank line, which holds only a carriage return, and answers it.
while read -r line && [ "${#line}" -gt 1 ]; do :; done
name=$(hostname)
printf 'HTTP/1.1 200 OK\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n' "$((${#name} + 1))" "$name"
