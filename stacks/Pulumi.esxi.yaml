# A cluster on one ESXi host, with no vCenter. It is not highly available, and the free licence will not do.
# Replace the names and addresses with your own, then:
#
#   pulumi config set --stack esxi --secret vsphere:password
#   slipway doctor --stack esxi
#
# docs/vsphere.md says what differs on a standalone host.
config:
  vsphere:vsphereServer: esxi.example.test
  vsphere:user: root
  slipway:cluster:
    name: esxi
    kubernetesVersion: v1.36.8
    # A host's certificate is usually its own. `slipway doctor` shows the thumbprint; compare it with the host's console.
    # vcenter:
    #   thumbprint: "AB:CD:..."
    placement:
      datastore: datastore1
    image:
      # The host cannot clone a template. A disk that is already on it works too:
      #   vmdk: "[datastore1] images/ubuntu-2404-kube-v1.36.8.vmdk"
      ova: images/ubuntu-2404-kube-v1.36.8.ova
    network:
      name: VM Network
      subnet: 192.168.40.0/24
      gateway: 192.168.40.1
      dns:
        - 192.168.40.1
      addresses:
        - 192.168.40.20-192.168.40.29
    endpoint:
      type: kube-vip
      host: 192.168.40.10
    controlPlane:
      # More would not outlive the host. Keep backups elsewhere.
      replicas: 1
    workerPools:
      general:
        replicas: 2
        cpus: 4
        memory: 8Gi
