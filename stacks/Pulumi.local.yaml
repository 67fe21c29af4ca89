# The cluster that `make up` builds in the lab. The lab supplies vCenter's address and credentials as VSPHERE_* variables.
encryptionsalt: v1:+4mqluLENxc=:v1:e+MbLytzRvZXb56f:QLttnY99bXMQJ5WUj8xH2A/L4vOLiA==
config:
  slipway:cluster:
    name: local
    kubernetesVersion: v1.34.3
    placement:
      datacenter: North Lab
      cluster: Rack A
      datastore: vsan-1
      folder: Kube Nodes
    image:
      template: debian-kube-v1.34.3
    network:
      name: apps-seg
      subnet: 10.20.0.0/24
      gateway: 10.20.0.1
      dns:
        - 10.20.0.2
      addresses:
        - 10.20.0.20-10.20.0.49
    endpoint:
      type: keepalived
      host: 10.20.0.10
    controlPlane:
      replicas: 3
    workerPools:
      general:
        replicas: 2
        labels:
          example.test/tier: general
        roles:
          - worker
    cni:
      type: flannel
    addons:
      metrics-server:
        chart:
          name: metrics-server
          repository: https://kubernetes-sigs.github.io/metrics-server
          version: 3.13.1
          namespace: kube-system
