calico:
  installation:
    calicoNetwork:
      bgp: Disabled
      ipPools:
      - cidr: fd00:10:244::/48
        encapsulation: VXLAN
        natOutgoing: Enabled
      nodeAddressAutodetectionV6:
        kubernetes: NodeInternalIP
cilium:
  ipam:
    operator:
      clusterPoolIPv6MaskSize: 64
      clusterPoolIPv6PodCIDRList:
      - fd00:10:244::/48
  ipv4:
    enabled: false
  ipv6:
    enabled: true
  underlayProtocol: ipv6
flannel:
  podCidr: ""
  podCidrv6: fd00:10:244::/48
