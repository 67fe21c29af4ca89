// A cluster of the team's own, and a pool in the cluster of examples/yaml. docs/languages.md says how to run this.
import * as pulumi from "@pulumi/pulumi";
import * as slipway from "@pulumi/slipway";

const placement = { datacenter: "dc1", cluster: "rack1", datastore: "vsan1" };
const image = { template: "ubuntu-2404-kube-v1.36.8" };
const network = { name: "k8s-nodes", subnet: "10.20.0.0/24", gateway: "10.20.0.1", dns: ["10.20.0.2"] };

const sandbox = new slipway.Cluster("sandbox", {
    name: "sandbox",
    kubernetesVersion: "v1.36.8",
    placement,
    image,
    network: { ...network, addresses: ["10.20.0.50-10.20.0.59"] },
    endpoint: { type: "kube-vip", host: "10.20.0.11" },
    cni: { type: "flannel" },
    controlPlane: { replicas: 1, schedulable: true },
});

const platform = new pulumi.StackReference(`${pulumi.getOrganization()}/platform/${pulumi.getStack()}`);

const batch = new slipway.WorkerPool("batch", {
    name: "team",
    kubeconfig: platform.requireOutput("kubeconfig"),
    kubernetesVersion: platform.requireOutput("kubernetesVersion"),
    replicas: 2,
    labels: { "example.com/team": "analytics" },
    placement,
    image,
    // These are the pool's alone: the platform's stack draws from others.
    network: { ...network, addresses: ["10.20.0.60-10.20.0.69"] },
});

export const kubeconfig = sandbox.kubeconfig;
export const nodes = sandbox.nodes;
export const batchNodes = batch.nodes.apply((all) => all.map((node) => node.name));
