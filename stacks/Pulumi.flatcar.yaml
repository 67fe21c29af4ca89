# A cluster of stock Flatcar, which gets Kubernetes as a system extension. Replace the names, addresses and the
# checksum with your own, then:
#
#   pulumi config set --stack flatcar --secret vsphere:password
#   slipway doctor --stack flatcar
#
# docs/images.md says where the OVA and the checksum come from.
config:
  vsphere:vsphereServer: vc.example.test
  vsphere:user: svc-kube@vsphere.local
  slipway:cluster:
    name: flatcar
    kubernetesVersion: v1.36.8
    placement:
      datacenter: North Lab
      cluster: Rack A
      datastore: vsan-1
      folder: Kube Nodes
    image:
      # Imported once. Keep the release in the file's name: a new name rolls the nodes to it.
      ova: images/flatcar-4459.2.2.ova
      format: ignition
      extension:
        # A placeholder. Ignition stops the boot unless the extension for kubernetesVersion has this checksum.
        sha256: "0000000000000000000000000000000000000000000000000000000000000000"
    network:
      name: apps-seg
      subnet: 10.20.0.0/24
      gateway: 10.20.0.1
      dns:
        - 10.20.0.2
      ntp:
        - time.example.test
      addresses:
        - 10.20.0.120-10.20.0.139
    endpoint:
      # Flatcar has no keepalived.
      type: kube-vip
      host: 10.20.0.12
    controlPlane:
      replicas: 3
    workerPools:
      general:
        replicas: 2
        cpus: 4
        memory: 8Gi
      # A pool of another kind can share the cluster.
      ubuntu:
        replicas: 1
        image:
          template: ubuntu-2404-kube-v1.36.8
          format: cloud-init
