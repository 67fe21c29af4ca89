name: slipway
description: A cluster behind a Network Load Balancer that other clusters share
runtime: go
plugins:
  providers:
    - name: slipway
      path: ../../cmd/pulumi-resource-slipway
