name: tigera-operator
namespace: tigera-operator
repository: https://docs.tigera.io/calico/charts
values:
  defaultFelixConfiguration:
    enabled: true
    vxlanPort: 8223
  installation:
    calicoNetwork:
      bgp: Disabled
      ipPools:
      - cidr: 172.20.0.0/16
        encapsulation: VXLAN
      nodeAddressAutodetectionV4:
        kubernetes: NodeInternalIP
    typhaDeployment:
      spec:
        template:
          spec:
            tolerations:
            - key: node-role.kubernetes.io/control-plane
              operator: Exists
            - key: node.cloudprovider.kubernetes.io/uninitialized
              operator: Exists
            - key: node.kubernetes.io/network-unavailable
              operator: Exists
            - key: node.kubernetes.io/not-ready
              operator: Exists
  tolerations:
  - key: node-role.kubernetes.io/control-plane
    operator: Exists
  - key: node.cloudprovider.kubernetes.io/uninitialized
    operator: Exists
  - key: node.kubernetes.io/network-unavailable
    operator: Exists
  - key: node.kubernetes.io/not-ready
    operator: Exists
version: v3.31.3
