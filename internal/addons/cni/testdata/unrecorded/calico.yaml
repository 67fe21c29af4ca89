name: tigera-operator
namespace: tigera-operator
repository: https://docs.tigera.io/calico/charts
values:
  installation:
    calicoNetwork:
      ipPools:
      - cidr: 172.20.0.0/16
        encapsulation: VXLAN
      nodeAddressAutodetectionV4:
        kubernetes: NodeInternalIP
version: v3.31.3
