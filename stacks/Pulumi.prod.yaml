# A starting point for a highly available cluster. Replace the names and addresses with your own, here and
# in base.yaml, then:
#
#   slipway validate stacks/Pulumi.prod.yaml
#   pulumi config set --stack prod --secret vsphere:password
#
# docs/reference.md describes every key.
config:
  vsphere:vsphereServer: vc.example.test
  vsphere:user: svc-kube@vsphere.local
  # Makes the rules of docs/policies.md mandatory, whatever the stack is called.
  policy:production: true
  slipway:cluster:
    # The version, the image and the placement are in this file, beside the stack's.
    extends: base.yaml
    # Starts every VM's name, and cannot change.
    name: prod
    # `pulumi destroy` fails until an update has turned this off.
    deletionProtection: true
    network:
      name: apps-seg
      subnet: 10.20.0.0/24
      gateway: 10.20.0.1
      dns:
        - 10.20.0.2
        - 10.20.0.3
      addresses:
        - 10.20.0.20-10.20.0.99
    # These cannot change, and must not overlap anything that a node or a pod has to reach.
    podSubnet: 10.244.0.0/16
    serviceSubnet: 10.96.0.0/12
    endpoint:
      # A free address in the subnet, outside the range above. It cannot change.
      host: 10.20.0.10
      # Further names for the API server's certificate. Changing them rolls the control plane.
      extraNames:
        - api.prod.example.test
    controlPlane:
      replicas: 3
      cpus: 4
      memory: 8Gi
      disk: 60Gi
    workerPools:
      general:
        replicas: 5
        cpus: 8
        memory: 32Gi
        disk: 100Gi
        # A roll adds two new machines at a time before it removes old ones.
        maxSurge: 2
      ingress:
        replicas: 2
        cpus: 4
        memory: 8Gi
        labels:
          example.test/tier: ingress
        taints:
          - key: example.test/tier
            value: ingress
            effect: NoSchedule
    drain:
      timeout: 20m
    # `pulumi up --refresh` replaces a node that has been NotReady this long.
    remediation:
      notReadyFor: 15m
      maxUnhealthy: 1
