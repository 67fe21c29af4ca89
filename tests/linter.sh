#!/bin/sh
# Runs a linter from PATH, or else from the user's cache, where it is installed on first use.
#
# Usage: linter.sh golangci-lint|shellcheck|actionlint|promtool ARGUMENT...
set -eu

linter=$1
golangci_version=2.12.2
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/slipway-lab/$linter-$golangci_version
PATH=$PATH:$prefix/bin

if ! command -v "$linter" >/dev/null; then
	echo "Installing $linter" >&2
	package=$linter
	[ "$linter" != golangci-lint ] || package=$linter=$golangci_version
	if [ "$linter" = promtool ]; then
		# Installing Debian's package would start a server, and conda-forge's has no promtool.
		apt-get update >&2
		mkdir -p "$prefix/bin"
		(cd "$prefix" && apt-get download prometheus >&2 && dpkg-deb --extract prometheus_*.deb package)
		mv "$prefix/package/usr/bin/promtool" "$prefix/bin/"
		rm -r "$prefix/package" "$prefix"/prometheus_*.deb
	elif command -v micromamba >/dev/null; then
		rm -rf "$prefix"
		micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge --override-channels "$package" >&2
	elif [ "$linter" = shellcheck ]; then
		apt-get update >&2
		apt-get install --yes --no-install-recommends shellcheck >&2
	elif [ "$linter" = actionlint ]; then
		GOBIN=$prefix/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
	else
		GOBIN=$prefix/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
	fi
fi
# Cached findings name their files by absolute path, so those of another checkout would be read against the wrong source.
GOLANGCI_LINT_CACHE=$prefix-cache/$(pwd | cksum | cut -d' ' -f1)
export GOLANGCI_LINT_CACHE
exec "$@"
