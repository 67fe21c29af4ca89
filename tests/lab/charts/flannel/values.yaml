# The names and defaults are those of flannel's own chart. An empty range turns its family off.
podCidr: 10.244.0.0/16
podCidrv6: ""
flannel:
  # The tag is the chart's version unless given.
  image: {repository: ghcr.io/flannel-io/flannel}
  flannel_cni:
    image: {repository: ghcr.io/flannel-io/flannel-cni-plugin, tag: v1.9.1-flannel1}
  args: [--ip-masq, --kube-subnet-mgr]
  # With vxlan, these count too: backendPort, vni, mtu, GBP and directRouting.
  backend: vxlan
  cniBinDir: /opt/cni/bin
  cniConfDir: /etc/cni/net.d
  cniConf: >-
    {"name": "cbr0", "cniVersion": "0.3.1", "plugins": [
    {"type": "flannel", "delegate": {"hairpinMode": true, "isDefaultGateway": true}},
    {"type": "portmap", "capabilities": {"portMappings": true}}]}
  resources:
    requests: {cpu: 100m, memory: 50Mi}
  tolerations:
    - {effect: NoExecute, operator: Exists}
    - {effect: NoSchedule, operator: Exists}
  nodeSelector: {}
