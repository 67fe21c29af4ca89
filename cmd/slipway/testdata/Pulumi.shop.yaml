# yaml-language-server: $schema=https://raw.githubusercontent.com/slipway/slipway/main/docs/stack.schema.json
# After an edit, `slipway validate` checks this file and `slipway plan` says what would change.
config:
  vsphere:vsphereServer: SERVER
  vsphere:user: CORP\svc-kube
  # Every key: https://github.com/slipway/slipway/blob/main/docs/reference.md
  slipway:cluster:
    # Starts the name of every VM. It cannot change later.
    name: shop
    # Must be the version of the image's kubeadm. To upgrade, change both, by one minor version at a time.
    kubernetesVersion: v1.36.8
    vcenter:
      # Changes when vCenter's certificate is renewed. Its authority, as ca, would last longer.
      thumbprint: THUMBPRINT
    # Where the VMs go. A change replaces the nodes.
    placement:
      datacenter: dc1
      cluster: rack1
      datastore: ds1
    image:
      template: ubuntu
    network:
      name: apps
      subnet: 10.20.0.0/24
      gateway: 10.20.0.1
      dns:
        - 10.20.0.2
        - 10.20.0.3
      # One for each node, and a spare for the control plane and for each pool, which a replacement uses.
      addresses:
        - 10.20.0.20-10.20.0.49
    # The address of the Kubernetes API. It cannot change later.
    endpoint:
      type: kube-vip
      host: 10.20.0.10
      port: 6443
    # The pod network. Slipway does not move pods from one to another.
    cni:
      type: flannel
    # These two ranges cannot change later. Your site must not use them.
    podSubnet: 10.244.0.0/16
    serviceSubnet: 10.96.0.0/12
    # Three control planes survive the loss of one. A change of size replaces them one at a time.
    controlPlane:
      replicas: 3
      cpus: 2
      memory: 4Gi
      disk: 40Gi
    # Each key is a pool of identical workers.
    workerPools:
      general:
        replicas: 2
        cpus: 2
        memory: 4Gi
        disk: 40Gi
