# yaml-language-server: $schema=../docs/base.schema.json
#
# What the stacks dev and prod share. Each names this file in `extends`, and its own keys win over these.
# A change here reaches both at their next update. docs/environments.md says how to try one in dev first.

# Must be the version of the kubeadm in the template.
kubernetesVersion: v1.36.8
image:
  template: ubuntu-2404-kube-v1.36.8
# The control plane and each pool inherit placement, image and network, and can override any part.
placement:
  datacenter: North Lab
  cluster: Rack A
  datastore: vsan-1
  # The folder must exist. Left out, VMs go in the datacenter's top folder.
  folder: Kube Nodes
endpoint:
  type: kube-vip
cni:
  type: cilium
workerPools:
  general:
    roles:
      - worker
# Slipway never logs in to a node. To do so yourself:
# sshAuthorizedKeys:
#   - ssh-ed25519 AAAA... you@example.test
