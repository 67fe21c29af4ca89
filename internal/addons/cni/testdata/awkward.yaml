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
      nodeAddressAutodetectionV4:
        kubernetes: NodeInternalIP
    controlPlaneTolerations:
    - key: dedicated
      operator: Exists
    typhaDeployment:
      spec:
        template:
          spec:
            tolerations:
            - key: batch
              operator: Exists
            - key: dedicated
              operator: Exists
            - key: node-role.kubernetes.io/control-plane
              operator: Exists
            - key: node.cloudprovider.kubernetes.io/uninitialized
              operator: Exists
            - key: node.kubernetes.io/network-unavailable
              operator: Exists
            - key: node.kubernetes.io/not-ready
              operator: Exists
  tolerations:
  - key: dedicated
    operator: Exists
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
  operator:
    rollOutPods: true
    tolerations:
    - key: dedicated
      operator: Exists
    - key: node-role.kubernetes.io/control-plane
      operator: Exists
    - key: node.cloudprovider.kubernetes.io/uninitialized
      operator: Exists
    - key: node.kubernetes.io/network-unavailable
      operator: Exists
    - key: node.kubernetes.io/not-ready
      operator: Exists
  rollOutCiliumPods: true
  tunnelPort: 8223
flannel:
  flannel:
    args:
    - --ip-masq
    - --kube-subnet-mgr
    - --iface-can-reach=192.0.2.1
    backendPort: 8223
    tolerations:
    - effect: NoExecute
      operator: Exists
    - effect: NoSchedule
      operator: Exists
    - effect: NoSchedule
      key: slipway/values
      operator: Equal
      value: sha256-144203c1
  podCidr: 10.244.0.0/16
