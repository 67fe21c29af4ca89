# A folder, and a cluster in it. docs/languages.md says how to run this.
name: platform
description: A Kubernetes cluster on vSphere, in YAML
runtime: yaml

config:
  registryPassword:
    type: string
    secret: true

variables:
  datacenter:
    fn::invoke:
      function: vsphere:getDatacenter
      arguments:
        name: dc1

resources:
  folder:
    type: vsphere:Folder
    properties:
      path: platform
      type: vm
      datacenterId: ${datacenter.id}

  cluster:
    type: slipway:Cluster
    properties:
      name: platform
      kubernetesVersion: v1.36.8
      placement:
        datacenter: ${datacenter.name}
        cluster: rack1
        datastore: vsan1
        folder: ${folder.path}
      image:
        template: ubuntu-2404-kube-v1.36.8
      network:
        name: k8s-nodes
        subnet: 10.20.0.0/24
        gateway: 10.20.0.1
        dns: [10.20.0.2]
        addresses: [10.20.0.20-10.20.0.49]
      endpoint:
        type: kube-vip
        host: 10.20.0.10
      cni:
        type: flannel
      registries:
        registry.example.com:
          username: robot
          password: ${registryPassword}
      controlPlane:
        replicas: 3
      workerPools:
        general:
          replicas: 2

outputs:
  kubeconfig: ${cluster.kubeconfig}
  kubernetesVersion: ${cluster.kubernetesVersion}
  endpoint: ${cluster.endpoint}
  nodes: ${cluster.nodes}
