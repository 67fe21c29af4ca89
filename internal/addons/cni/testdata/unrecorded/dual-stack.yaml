calico:
  installation:
    calicoNetwork:
      ipPools:
      - cidr: 10.244.0.0/16
        encapsulation: VXLAN
      - cidr: fd00:10:244::/48
        encapsulation: VXLAN
        natOutgoing: Enabled
      nodeAddressAutodetectionV4:
        kubernetes: NodeInternalIP
      nodeAddressAutodetectionV6:
        kubernetes: NodeInternalIP
cilium:
  ipam:
    operator:
      clusterPoolIPv4PodCIDRList:
      - 10.244.0.0/16
      clusterPoolIPv6MaskSize: 64
      clusterPoolIPv6PodCIDRList:
      - fd00:10:244::/48
  ipv6:
    enabled: true
flannel:
  podCidr: 10.244.0.0/16
  podCidrv6: fd00:10:244::/48
