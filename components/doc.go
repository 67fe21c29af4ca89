// Package components has the Pulumi components that build a Kubernetes cluster on vSphere.
//
// Most programs need only NewCluster. It composes a Foundation, an Endpoint, a ControlPlane and a WorkerPool
// for each pool, which a program may also declare one by one to put its own resources between them.
//
// Pulumi must find the provider pulumi-resource-slipway, on PATH or through plugins.providers in Pulumi.yaml.
package components
