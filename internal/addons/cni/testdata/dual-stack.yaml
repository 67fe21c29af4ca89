calico:
  defaultFelixConfiguration:
    enabled: true
    vxlanPort: 8223
  installation:
    calicoNetwork:
      bgp: Disabled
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
cilium:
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
      - 10.244.0.0/16
      clusterPoolIPv6MaskSize: 64
      clusterPoolIPv6PodCIDRList:
      - fd00:10:244::/48
  ipv6:
    enabled: true
  operator:
    rollOutPods: true
  rollOutCiliumPods: true
  tunnelPort: 8223
flannel:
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
      value: sha256-f5114473
  podCidr: 10.244.0.0/16
  podCidrv6: fd00:10:244::/48
