config:
  vsphere:vsphereServer: vc.example.test
  vsphere:user: svc-kube@vsphere.local
  policy:production: true
  slipway:cluster:
    name: prod
    kubernetesVersion: v1.36.8
    deletionProtection: true
    placement:
      datacenter: North Lab
      cluster: Rack A
      datastore: vsan-1
      folder: Kube Nodes
    image:
      template: ubuntu-2404-kube-v1.36.8
    network:
      name: apps-seg
      subnet: 10.20.0.0/24
      gateway: 10.20.0.1
      dns:
        - 10.20.0.2
        - 10.20.0.3
      addresses:
        - 10.20.0.20-10.20.0.99
    podSubnet: 10.244.0.0/16
    serviceSubnet: 10.96.0.0/12
    endpoint:
      type: kube-vip
      host: 10.20.0.10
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
        roles:
          - worker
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
    cni:
      type: cilium
    drain:
      timeout: 20m
    remediation:
      notReadyFor: 15m
      maxUnhealthy: 1
