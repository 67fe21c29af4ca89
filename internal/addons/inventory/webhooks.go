package inventory

import (
	"context"
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway/slipway/internal/addons/helm"
	"github.com/slipway/slipway/internal/provider/wire"
)

var webhookKinds = []schema.GroupKind{
	{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"},
	{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"},
}

func isService(live *unstructured.Unstructured) bool {
	return live.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Service"}
}

// danglingWebhooks finds the webhook configurations that are no chart's or manifest's, and call only Services that are to be
// deleted. A chart's controller registers them, and its delete hook would remove them. Left behind, they would refuse every
// request that they cover.
func (s *survey) danglingWebhooks(ctx context.Context, deleted []*unstructured.Unstructured) (found []*unstructured.Unstructured, err error) {
	services := sets.New[wire.Object]()
	for _, live := range deleted {
		if isService(live) {
			services.Insert(Identify(live))
		}
	}
	if services.Len() == 0 {
		return nil, nil
	}
	callsAnother := func(webhook admissionv1.ValidatingWebhook) bool {
		service := webhook.ClientConfig.Service
		return service == nil || !services.Has(wire.Object{Kind: "Service", Namespace: service.Namespace, Name: service.Name})
	}
	for _, kind := range webhookKinds {
		all, err := s.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, live := range all {
			if live.GetAnnotations()[helm.NameAnnotation] != "" || helm.IsKept(live) || s.wanted[Identify(live)] {
				continue
			}
			// Both kinds have the fields that are read here.
			var configuration admissionv1.ValidatingWebhookConfiguration
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &configuration); err != nil {
				return nil, err
			}
			if len(configuration.Webhooks) > 0 && !slices.ContainsFunc(configuration.Webhooks, callsAnother) {
				s.note(Identify(live).String(), "")
				found = append(found, live)
			}
		}
	}
	return found, nil
}

// handOver marks an object as a release's, so that Helm deletes it together with the controller that would make it again.
func (s *survey) handOver(live *unstructured.Unstructured, release wire.Release) step {
	return func(ctx context.Context) error {
		var marks unstructured.Unstructured
		marks.SetLabels(map[string]string{helm.ManagerLabel: helm.Manager})
		marks.SetAnnotations(map[string]string{helm.NameAnnotation: release.Name, helm.NamespaceAnnotation: release.Namespace})
		merge, err := json.Marshal(marks.Object)
		if err != nil {
			return err
		}
		return s.patch(Identify(live), string(merge))(ctx)
	}
}

// nameOnly is as much of an object as Helm needs to delete it.
func nameOnly(live *unstructured.Unstructured) (object unstructured.Unstructured) {
	object.SetGroupVersionKind(live.GroupVersionKind())
	object.SetName(live.GetName())
	return object
}
