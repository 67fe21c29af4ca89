# A starting point for a small cluster. Replace the names and addresses with your own, here and
# in base.yaml, then:
#
#   slipway validate stacks/Pulumi.dev.yaml
#   pulumi config set --stack dev --secret vsphere:password
#
# docs/reference.md describes every key.
config:
  vsphere:vsphereServer: vc.example.test
  vsphere:user: svc-kube@vsphere.local
  slipway:cluster:
    # The version, the image and the placement are in this file, beside the stack's.
    extends: base.yaml
    # Starts every VM's name, and cannot change.
    name: dev
    network:
      name: dev-seg
      subnet: 10.30.0.0/24
      gateway: 10.30.0.1
      dns:
        - 10.30.0.2
      # One for each node, a spare for the control plane, and one for each extra worker during a roll.
      addresses:
        - 10.30.0.20-10.30.0.39
    endpoint:
      # A free address in the subnet, outside the range above. It cannot change.
      host: 10.30.0.10
    controlPlane:
      # One is enough to try things out. It can grow to 3 later.
      replicas: 1
      cpus: 2
      memory: 4Gi
    workerPools:
      general:
        replicas: 2
        cpus: 4
        memory: 8Gi
        disk: 60Gi
