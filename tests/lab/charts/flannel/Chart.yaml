apiVersion: v2
name: flannel
description: The lab's chart of flannel, which takes the values of flannel's own
version: v0.28.4
appVersion: v0.28.4
