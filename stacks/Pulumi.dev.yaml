# A starting point for a small cluster. Replace the names and addresses with your own, then:
#
#   slipway validate stacks/Pulumi.dev.yaml
#   pulumi config set --stack dev --secret vsphere:password
#
# docs/configuration.md describes every key.
config:
  vsphere:vsphereServer: vc.example.test
  vsphere:user: svc-kube@vsphere.local
  slipway:cluster:
    # Starts every VM's name, and cannot change.
    name: dev
    # Must be the version of the kubeadm in the template.
    kubernetesVersion: v1.36.8
    placement:
      datacenter: North Lab
      cluster: Rack A
      datastore: vsan-1
      # The folder must exist. Left out, VMs go in the datacenter's top folder.
      folder: Kube Nodes
    image:
      template: ubuntu-2404-kube-v1.36.8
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
      type: kube-vip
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
        roles:
          - worker
    # Slipway never logs in to a node. To do so yourself:
    # sshAuthorizedKeys:
    #   - ssh-ed25519 AAAA... you@example.test
