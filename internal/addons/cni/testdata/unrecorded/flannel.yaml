name: flannel
namespace: kube-flannel
repository: https://flannel-io.github.io/flannel
values:
  podCidr: 172.20.0.0/16
version: v0.28.4
