#!/bin/sh
# Runs a script of the work directory in a throwaway copy of the guests' Debian. Needs a private mount namespace.
set -eu
layers=$1 work=$2 store=$3 script=$4

mkdir -p "$work/scratch"
mount -t tmpfs tmpfs "$work/scratch"
cd "$work/scratch"
mkdir upper work root
mount -t overlay overlay -o "lowerdir=$layers,upperdir=upper,workdir=work" root
mkdir -p root/work root/var/lib/containerd
mount --bind "$work" root/work
mount --bind "$store" root/var/lib/containerd
mount -t proc proc root/proc
mount --bind /dev/null root/dev/null
exec chroot root /usr/bin/env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin sh "/work/$script"
