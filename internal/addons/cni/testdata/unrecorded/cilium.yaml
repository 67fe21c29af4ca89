name: cilium
namespace: kube-system
repository: https://helm.cilium.io
values:
  ipam:
    operator:
      clusterPoolIPv4PodCIDRList:
      - 172.20.0.0/16
version: 1.19.7
