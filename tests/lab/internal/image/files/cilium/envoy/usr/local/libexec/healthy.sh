#!/bin/sh
# Reads a request up to its blank line, and answers it.
while read -r line && [ "${#line}" -gt 1 ]; do :; done
printf 'HTTP/1.0 200 OK\r\n\r\n'
