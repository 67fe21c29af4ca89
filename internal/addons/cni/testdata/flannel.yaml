name: flannel
namespace: kube-flannel
repository: https://flannel-io.github.io/flannel
values:
  flannel:
    backendPort: 8223
    tolerations:
    - effect: NoExecute
      operator: Exists
    - effect: NoSchedule
      operator: Exists
    - effect: NoSchedule
      key: slipway/values
      operator: Equal
      value: sha256-f74a00fd
  podCidr: 172.20.0.0/16
version: v0.28.4
