apiVersion: v2
name: gated
version: 1.0.0
