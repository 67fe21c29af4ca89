package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/slipway/slipway/internal/provider/wire"
)

// servedKinds has the kinds that a cluster serves.
type servedKinds struct {
	served map[schema.GroupKind]servedKind
	// failed has the groups that have not answered. Their objects may well exist.
	failed map[string]error
}

type servedKind struct {
	resource   schema.GroupVersionResource
	namespaced bool
}

func discover(api discovery.DiscoveryInterface) (*servedKinds, error) {
	kinds := &servedKinds{served: map[schema.GroupKind]servedKind{}, failed: map[string]error{}}
	lists, err := discovery.ServerPreferredResources(api)
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		for version, cause := range partial.Groups {
			kinds.failed[version.Group] = cause
		}
	} else if err != nil {
		return nil, err
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			kinds.served[version.WithKind(resource.Kind).GroupKind()] = servedKind{version.WithResource(resource.Name), resource.Namespaced}
		}
	}
	return kinds, nil
}

// Identify names an object as it is written.
func Identify(object *unstructured.Unstructured) wire.Object {
	kind := object.GroupVersionKind()
	return wire.Object{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func kindOf(object wire.Object) schema.GroupKind {
	return schema.GroupKind{Group: object.Group, Kind: object.Kind}
}

// locate gives an object the namespace that it has in the cluster, so that no other spelling counts as another object.
func (s *survey) locate(object wire.Object, namespace string) (_ wire.Object, err error) {
	if s.kinds == nil {
		s.kinds, err = discover(s.API.Discovery())
		if err != nil {
			return object, fmt.Errorf("asking which kinds of object there are: %w", err)
		}
	}
	switch kind, served := s.kinds.served[kindOf(object)]; {
	case served && kind.namespaced:
		object.Namespace = cmp.Or(object.Namespace, namespace)
	case served:
		object.Namespace = ""
	case s.kinds.failed[object.Group] != nil:
		return object, fmt.Errorf("the API of %s does not answer: %w", object, s.kinds.failed[object.Group])
	}
	return object, nil
}

// client and get take an object that has been located.
func (s *survey) client(object wire.Object) dynamic.ResourceInterface {
	return s.Dynamic.Resource(s.kinds.served[kindOf(object)].resource).Namespace(object.Namespace)
}

// get returns nil for one that is gone, or going.
func (s *survey) get(ctx context.Context, object wire.Object) (*unstructured.Unstructured, error) {
	if _, served := s.kinds.served[kindOf(object)]; !served {
		return nil, nil
	}
	live, err := s.client(object).Get(ctx, object.Name, metav1.GetOptions{})
	err = ignoreNotFound(err)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", object, err)
	}
	if live == nil || live.GetName() == "" || live.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	return live, nil
}

// list returns all objects of a kind, in every namespace.
func (s *survey) list(ctx context.Context, kind schema.GroupKind) ([]*unstructured.Unstructured, error) {
	served, isServed := s.kinds.served[kind]
	if all, done := s.listed[kind]; done || !isServed {
		return all, nil
	}
	list, err := s.Dynamic.Resource(served.resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", served.resource.Resource, err)
	}
	all := make([]*unstructured.Unstructured, len(list.Items))
	for i := range list.Items {
		all[i] = &list.Items[i]
	}
	s.listed[kind] = all
	return all, nil
}

// isCustom tells an operator's kind from one of Kubernetes' own.
func isCustom(object wire.Object) bool {
	return !scheme.Scheme.IsGroupRegistered(object.Group) && object.Group != "apiregistration.k8s.io"
}

// deletion does not wait for finalizers, whose controller may be leaving too.
func (s *survey) deletion(live *unstructured.Unstructured) step {
	return func(ctx context.Context) error {
		object := Identify(live)
		options := metav1.DeleteOptions{
			PropagationPolicy: new(metav1.DeletePropagationBackground), Preconditions: &metav1.Preconditions{UID: new(live.GetUID())},
		}
		if err := ignoreNotFound(s.client(object).Delete(ctx, object.Name, options)); err != nil {
			return fmt.Errorf("deleting %s: %w", object, err)
		}
		return nil
	}
}
