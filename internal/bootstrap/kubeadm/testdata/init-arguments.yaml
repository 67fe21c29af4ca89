apiVersion: kubeadm.k8s.io/v1beta4
bootstrapTokens:
- token: abcdef.0123456789abcdef
  ttl: 15m0s
kind: InitConfiguration
localAPIEndpoint:
  advertiseAddress: 10.20.0.21
  bindPort: 6443
nodeRegistration:
  kubeletExtraArgs:
  - name: node-ip
    value: 10.20.0.21
  - name: provider-id
    value: vsphere://42010000-0000-4000-8000-000000000001
  - name: node-labels
    value: node.kubernetes.io/instance-type=vsphere-vm.cpu-2.mem-4gb.os-ubuntu,slipway/cluster-id=abc
  - name: max-pods
    value: "200"
  - name: v
    value: "2"
  name: prod-cp-0-g1
  taints:
  - effect: NoSchedule
    key: node-role.kubernetes.io/control-plane
patches:
  directory: /etc/slipway/patches
timeouts:
  kubeletHealthCheck: 1m0s
  kubernetesAPICall: 6m0s
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: iptables
---
apiServer:
  certSANs:
  - 10.20.0.10
  extraArgs:
  - name: encryption-provider-config
    value: /etc/kubernetes/pki/encryption.yaml
  - name: service-account-issuer
    value: https://new.example.test/prod/
  extraVolumes:
  - hostPath: /etc/audit
    mountPath: /etc/audit
    name: extra-0
    readOnly: true
  - hostPath: /var/log/audit
    mountPath: /var/log/audit
    name: extra-1
    readOnly: false
apiVersion: kubeadm.k8s.io/v1beta4
certificateValidityPeriod: 8760h0m0s
clusterName: prod
controlPlaneEndpoint: 10.20.0.10:6443
controllerManager: {}
etcd:
  local:
    imageTag: 3.6.11-0
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
networking:
  podSubnet: 10.244.0.0/16
  serviceSubnet: 10.96.0.0/12
scheduler:
  extraVolumes:
  - hostPath: /etc/scheduler
    mountPath: /etc/scheduler
    name: extra-0
    readOnly: true
