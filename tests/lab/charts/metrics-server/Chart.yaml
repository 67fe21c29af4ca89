apiVersion: v2
name: metrics-server
description: The lab's chart of metrics-server, with the arguments and probes that its own chart has by default
version: 3.13.1
appVersion: 0.8.1
