name: cilium
namespace: kube-system
repository: https://helm.cilium.io
values:
  envoy:
    rollOutPods: true
  hubble:
    relay:
      rollOutPods: true
    ui:
      rollOutPods: true
  ipam:
    operator:
      clusterPoolIPv4PodCIDRList:
      - 172.20.0.0/16
  operator:
    rollOutPods: true
  rollOutCiliumPods: true
  tunnelPort: 8223
version: 1.19.7
