package schema

import (
	"maps"
	"reflect"
	"slices"

	pschema "github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"github.com/slipway/slipway/internal/config/spec"
)

// This file has what the published components take and return beyond a stack file's keys. Package plugin serves them.

type properties = map[string]pschema.PropertySpec

var (
	pulumiText = pschema.TypeSpec{Type: "string"}
	plainText  = pschema.TypeSpec{Type: "string", Plain: true}
)

func (p pulumiTypes) cluster() pschema.ResourceSpec {
	return component("A Kubernetes cluster on vSphere. Its inputs are the settings of the stack key `slipway:cluster`.",
		p.object(p.model.blocks[0].allKeys()),
		properties{
			"kubeconfig":       {TypeSpec: pulumiText, Secret: true, Description: "An administrator's kubeconfig."},
			"endpoint":         {TypeSpec: pulumiText, Description: "The URL of the API."},
			"endpointBackends": {TypeSpec: listOf(pulumiText), Description: "The addresses that a load balancer of your own has to pass the API's traffic to."},
			"nodes":            {TypeSpec: p.nodes(), Description: "The control plane's nodes, and then those of each pool."},
			"kubernetesVersion": {
				TypeSpec: pulumiText, Description: "The version, once the control plane runs it. A WorkerPool that takes it is upgraded afterwards.",
			},
			"certificateExpiry": {
				TypeSpec: mapOf(pulumiText), Description: "RFC 3339 dates for `authority`, `kubeconfig` and each node's API server.",
			},
			"iamRoles":             {TypeSpec: mapOf(pulumiText), Description: "The ARN of each role of `iam.roles`."},
			"serviceAccountIssuer": {TypeSpec: pulumiText, Description: "The URL in service account tokens. It is empty for an external control plane."},
		})
}

func (p pulumiTypes) workerPool() pschema.ResourceSpec {
	inputs := p.object(p.model.block(reflect.TypeFor[spec.WorkerPool]()).allKeys())
	maps.Copy(inputs.Properties, properties{
		"name":       {TypeSpec: plainText, Description: "`name` starts the name of each VM and node. It differs from the cluster's, and cannot change."},
		"pool":       {TypeSpec: plainText, Description: "`pool` follows `name` in those names. It defaults to the resource's name."},
		"kubeconfig": {TypeSpec: pulumiText, Secret: true, Description: "`kubeconfig` is an administrator's, of the cluster to join."},
		"cluster":    {TypeSpec: p.nodeSettings(), Description: "`cluster` has the settings for nodes that are not a pool's own, such as `registries`."},
		"kubernetesVersion": {
			TypeSpec: pulumiText, Description: "`kubernetesVersion` is that of the pool's nodes. It cannot be newer than the control plane's.",
		},
	})
	inputs.Required = append(inputs.Required, "kubeconfig", "kubernetesVersion", "name")
	return component("A group of identical workers that joins a cluster which exists, in this stack or in another.",
		inputs, properties{"nodes": {TypeSpec: p.nodes(), Description: "The pool's nodes."}})
}

// nodeSettings are the cluster's keys that an added pool may state. Its version is among its own.
func (p pulumiTypes) nodeSettings() pschema.TypeSpec {
	keys := slices.DeleteFunc(p.model.blocks[0].allKeys(), func(k key) bool {
		return k.name == "kubernetesVersion" || slices.Contains(spec.NotForAddedPool, k.name)
	})
	of := p.declare("NodeSettings", pschema.ComplexTypeSpec{ObjectTypeSpec: p.object(keys)})
	of.Plain = true
	return of
}

func (p pulumiTypes) nodes() pschema.TypeSpec {
	return listOf(p.declare("NodeInfo", pschema.ComplexTypeSpec{ObjectTypeSpec: allRequired(properties{
		"name":       {TypeSpec: pulumiText, Description: "The name of the node and of its VM."},
		"role":       {TypeSpec: pulumiText, Description: "Either `control-plane` or `worker`."},
		"pool":       {TypeSpec: pulumiText, Description: "The pool that it belongs to."},
		"address":    {TypeSpec: pulumiText, Description: "Its first IP address."},
		"providerID": {TypeSpec: pulumiText, Description: "The Node's `spec.providerID`."},
	})}))
}

func component(description string, inputs pschema.ObjectTypeSpec, outputs properties) pschema.ResourceSpec {
	resource := pschema.ResourceSpec{
		IsComponent: true, ObjectTypeSpec: allRequired(outputs), InputProperties: inputs.Properties, RequiredInputs: inputs.Required,
	}
	resource.Description = description
	return resource
}

func allRequired(fields properties) pschema.ObjectTypeSpec {
	return pschema.ObjectTypeSpec{Type: "object", Properties: fields, Required: slices.Sorted(maps.Keys(fields))}
}
