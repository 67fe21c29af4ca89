package components

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumix"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/slipway/slipway/internal/addons/vspherecloud"
	"github.com/slipway/slipway/internal/config/spec"
)

// target is a cluster to put the objects of package cloud into.
type target struct {
	name string
	// early decides which objects there are, and late what a Secret and a Deployment hold.
	early vspherecloud.Setup
	late  pulumix.Output[vspherecloud.Setup]
	opts  []pulumi.ResourceOption
}

func (t target) after(resources ...pulumi.Resource) target {
	t.opts = append(slices.Clip(t.opts), pulumi.DependsOn(resources))
	return t
}

type renderer func(vspherecloud.Setup) ([]vspherecloud.Object, error)

// The steps in which objects are made.
const (
	namespaces = iota
	settings
	workloads
	steps
)

func stepOf(object unstructured.Unstructured) int {
	switch object.GetKind() {
	case "Namespace":
		return namespaces
	case "Deployment", "DaemonSet":
		return workloads
	}
	return settings
}

// declare returns the objects of the last step, which wait for all others. A pod that a new revision starts
// therefore finds the new Secret.
func (t target) declare(ctx *pulumi.Context, render renderer) (last []pulumi.Resource, err error) {
	objects, err := render(t.early)
	if err != nil {
		return nil, err
	}
	for step := range steps {
		var declared []pulumi.Resource
		for i, typed := range objects {
			object, err := untyped(typed)
			if err != nil {
				return nil, err
			}
			if stepOf(object) != step {
				continue
			}
			inputs, resource := pulumi.ToMap(object.Object), &bareResource{}
			switch object.GetKind() {
			case "Secret":
				inputs["data"] = pulumi.ToSecret(t.lateField(render, i, "data"))
			case "Deployment":
				// It has only the cluster's ID and a keyed digest from what is secret.
				inputs["spec"] = pulumi.Unsecret(t.lateField(render, i, "spec"))
			}
			if err := t.after(last...).register(ctx, object, inputs, resource); err != nil {
				return nil, err
			}
			declared = append(declared, resource)
		}
		if len(declared) > 0 {
			last = declared
		}
	}
	return last, nil
}

// declareFixed declares an object that owes nothing to the setup.
func (t target) declareFixed(ctx *pulumi.Context, typed vspherecloud.Object, resource pulumi.CustomResource, opts ...pulumi.ResourceOption) error {
	object, err := untyped(typed)
	if err != nil {
		return err
	}
	return t.register(ctx, object, pulumi.ToMap(object.Object), resource, opts...)
}

// register deletes before it replaces: a successor has the same name, so a later deletion would take it.
func (t target) register(ctx *pulumi.Context, object unstructured.Unstructured, inputs pulumi.Map, resource pulumi.CustomResource, opts ...pulumi.ResourceOption) error {
	return ctx.RegisterResource(typeOf(object), t.name+"."+spec.Identify(object), inputs, resource,
		append(slices.Concat(t.opts, opts), pulumi.DeleteBeforeReplace(true))...)
}

func (t target) lateField(render renderer, index int, field string) pulumi.Output {
	return pulumix.ApplyErr(t.late, func(setup vspherecloud.Setup) (map[string]any, error) {
		objects, err := render(setup)
		if err != nil {
			return nil, err
		}
		object, err := untyped(objects[index])
		value, _ := object.Object[field].(map[string]any)
		return value, err
	}).Untyped()
}

func untyped(object vspherecloud.Object) (unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	delete(fields, "status")
	return unstructured.Unstructured{Object: fields}, err
}
