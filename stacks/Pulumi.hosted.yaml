# A starting point for workers that join a control plane run by something else, as docs/hosted.md describes.
# Replace the names and addresses with your own, then:
#
#   slipway validate stacks/Pulumi.hosted.yaml
#   pulumi config set --stack hosted --secret vsphere:password
#
# docs/reference.md describes every key.
config:
  vsphere:vsphereServer: vc.example.test
  vsphere:user: svc-kube@vsphere.local
  slipway:cluster:
    # Starts every VM's name, and cannot change.
    name: hosted
    # Must be the version of the kubeadm in the template, and no newer than the control plane.
    kubernetesVersion: v1.36.8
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
      addresses:
        - 10.20.0.100-10.20.0.129
    # The address comes from the kubeconfig, so there is no balancer to describe.
    endpoint:
      type: disabled
    controlPlane:
      external:
        # A stack whose output `kubeconfig` is an administrator's. To give the kubeconfig itself, remove this key and run:
        #
        #   pulumi config set --stack hosted --path --secret cluster.controlPlane.external.kubeconfig < admin.conf
        stack: organization/slipway/prod
        # How long to wait for the API before the first node joins.
        timeout: 10m
    workerPools:
      general:
        replicas: 3
        cpus: 4
        memory: 16Gi
    # Name a pod network here only if the cluster has none yet.
    cni:
      type: none
