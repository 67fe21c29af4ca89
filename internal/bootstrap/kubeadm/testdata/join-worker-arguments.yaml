apiVersion: kubeadm.k8s.io/v1beta4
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
  - name: max-pods
    value: "50"
  - name: v
    value: "2"
  name: prod-general-0-g1
  taints: []
patches:
  directory: /etc/slipway/patches
timeouts:
  kubeletHealthCheck: 1m0s
