name: slipway
description: Kubernetes clusters on vSphere
license: Apache-2.0
runtime:
  name: go
  options:
    # A binary that is kept is not linked again on each run.
    buildTarget: bin/slipway-program
stackConfigDir: stacks
plugins:
  providers:
    - name: slipway
      path: cmd/dev-provider
