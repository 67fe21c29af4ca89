apiVersion: v2
name: podnet
description: The lab's pod network, a bridge on each node and routes between the nodes
version: 1.0.0
