#!/bin/sh
# Stands in for Envoy, which is not a Go program. It answers the chart's probes and proxies nothing.
exec socat TCP4-LISTEN:9878,bind=127.0.0.1,reuseaddr,fork EXEC:/usr/local/libexec/healthy
