package kube

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"

	"github.com/slipway/slipway/internal/config/spec"
)

// CheckCondition fails unless some object matches, and all that match pass. It makes one attempt.
func (c *Client) CheckCondition(ctx context.Context, condition spec.GateCondition) error {
	resource, err := c.findKind(ctx, condition)
	if err != nil {
		return err
	}
	_, objects, err := c.Interfaces()
	if err != nil {
		return err
	}
	if !resource.Namespaced {
		condition.Namespace = ""
	}
	client := objects.Resource(schema.FromAPIVersionAndKind(condition.APIVersion, "").GroupVersion().WithResource(resource.Name))
	options := metav1.ListOptions{LabelSelector: condition.Selector}
	if condition.Name != "" {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, condition.Name).String()
	}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.Namespace(condition.Namespace).List(ctx, options)
	})
	var matched bool
	err = pages.EachListItem(ctx, options, func(item runtime.Object) error {
		matched = true
		object := item.(*unstructured.Unstructured)
		if err := checkObject(object, condition); err != nil {
			return fmt.Errorf("the %s %s %w", resource.Kind, path.Join(object.GetNamespace(), object.GetName()), err)
		}
		return nil
	})
	if err == nil && !matched {
		return fmt.Errorf("no %s matches", resource.Kind)
	}
	return err
}

// findKind asks every time, since an add-on may bring the kind at any moment.
func (c *Client) findKind(ctx context.Context, condition spec.GateCondition) (metav1.APIResource, error) {
	root := "/apis"
	if condition.APIVersion == "v1" {
		root = "/api"
	}
	var served metav1.APIResourceList
	err := c.api.Discovery().RESTClient().Get().AbsPath(root, condition.APIVersion).Do(ctx).Into(&served)
	if err != nil && !apierrors.IsNotFound(err) {
		return metav1.APIResource{}, err
	}
	for _, resource := range served.APIResources {
		if strings.EqualFold(resource.Kind, condition.Kind) && !strings.Contains(resource.Name, "/") {
			return resource, nil
		}
	}
	return metav1.APIResource{}, fmt.Errorf("the cluster has no kind %s in %s", condition.Kind, condition.APIVersion)
}

// checkObject returns an error that reads on from the object's name.
func checkObject(object *unstructured.Unstructured, condition spec.GateCondition) error {
	if condition.Condition != "" {
		return checkStatusCondition(object, condition)
	}
	finder, err := condition.Path()
	if err != nil {
		return err
	}
	results, err := finder.FindResults(object.Object)
	// A path that does not fit the object is reported like a missing field, since the error would quote the object.
	found := slices.Concat(results...)
	if err != nil || len(found) == 0 {
		return errors.New("has nothing at " + condition.JSONPath)
	}
	for _, result := range found {
		value := fmt.Sprint(result.Interface())
		if isAmong(value, condition.Values) {
			continue
		}
		shown := fmt.Sprintf("%.80q", value)
		if object.GetKind() == "Secret" {
			shown = "another value"
		}
		return fmt.Errorf("has %s at %s, not %s", shown, condition.JSONPath, strings.Join(condition.Values, " or "))
	}
	return nil
}

func checkStatusCondition(object *unstructured.Unstructured, condition spec.GateCondition) error {
	wanted := condition.Values
	if len(wanted) == 0 {
		wanted = []string{string(metav1.ConditionTrue)}
	}
	entries, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, entry := range entries {
		entry, _ := entry.(map[string]any)
		if name, _, _ := unstructured.NestedString(entry, "type"); !strings.EqualFold(name, condition.Condition) {
			continue
		}
		if status, _, _ := unstructured.NestedString(entry, "status"); !isAmong(status, wanted) {
			return fmt.Errorf("has the condition %s at %.80q, not %s", condition.Condition, status, strings.Join(wanted, " or "))
		}
		observed, stated, _ := unstructured.NestedInt64(entry, "observedGeneration")
		if !stated {
			observed, stated, _ = unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		}
		if stated && observed < object.GetGeneration() {
			return errors.New("has changed since its controller set the condition " + condition.Condition)
		}
		return nil
	}
	return errors.New("has no condition " + condition.Condition)
}

// isAmong ignores case, since YAML turns an unquoted True into true.
func isAmong(value string, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(other string) bool { return strings.EqualFold(value, other) })
}
