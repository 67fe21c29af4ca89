apiVersion: kubeadm.k8s.io/v1beta4
controlPlane:
  localAPIEndpoint:
    advertiseAddress: 10.20.0.21
    bindPort: 6443
discovery:
  file:
    kubeConfigPath: /etc/slipway/discovery.conf
  tlsBootstrapToken: abcdef.0123456789abcdef
kind: JoinConfiguration
nodeRegistration:
  kubeletExtraArgs:
  - name: node-ip
    value: 10.20.0.21
  - name: provider-id
    value: vsphere://42010000-0000-4000-8000-000000000001
  - name: node-labels
    value: node.kubernetes.io/instance-type=vsphere-vm.cpu-2.mem-4gb.os-ubuntu,slipway/cluster-id=abc
  name: prod-cp-0-g1
  taints:
  - effect: NoSchedule
    key: node-role.kubernetes.io/control-plane
patches:
  directory: /etc/slipway/patches
timeouts:
  kubeletHealthCheck: 1m0s
