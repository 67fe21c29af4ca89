package kube

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway/slipway/internal/addons/helm"
)

// Release returns the revision of a release from which Helm would upgrade, or nil. It makes one attempt.
func (c *Client) Release(ctx context.Context, namespace, name string) (*helm.Installed, error) {
	revisions, err := c.revisions(ctx, namespace, name, "status=deployed")
	if err == nil && len(revisions) == 0 {
		// A rollback that failed leaves none that is deployed.
		revisions, err = c.EarlierRevisions(ctx, namespace, name)
	}
	if err != nil || len(revisions) == 0 {
		return nil, err
	}
	return &revisions[len(revisions)-1], nil
}

// EarlierRevisions returns those of a release that were replaced or have failed, oldest first. It makes one attempt.
func (c *Client) EarlierRevisions(ctx context.Context, namespace, name string) ([]helm.Installed, error) {
	return c.revisions(ctx, namespace, name, "status in (superseded,failed)")
}

func (c *Client) revisions(ctx context.Context, namespace, name, selector string) (revisions []helm.Installed, err error) {
	records, err := c.api.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{
		LabelSelector: "owner=helm,!" + helm.PlaceholderLabel + "," + selector + ",name=" + name,
	})
	if err != nil {
		return nil, err
	}
	for _, record := range records.Items {
		installed, err := helm.Decode(record.Data["release"])
		if err != nil {
			return nil, fmt.Errorf("reading the Secret %s/%s: %w", namespace, record.Name, err)
		}
		revisions = append(revisions, installed)
	}
	slices.SortFunc(revisions, func(a, b helm.Installed) int { return a.Revision - b.Revision })
	return revisions, nil
}

// RunsRelease tells whether a release has workloads, which outlast a lost record. It makes one attempt.
func (c *Client) RunsRelease(ctx context.Context, namespace, name string) (bool, error) {
	const owner = helm.NameAnnotation
	options := metav1.ListOptions{LabelSelector: "app.kubernetes.io/managed-by=Helm"}
	sets, err := c.api.AppsV1().DaemonSets(namespace).List(ctx, options)
	if err != nil {
		return false, err
	}
	deployments, err := c.api.AppsV1().Deployments(namespace).List(ctx, options)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(sets.Items, func(s appsv1.DaemonSet) bool { return s.Annotations[owner] == name }) ||
		slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.Annotations[owner] == name }), nil
}

// Interfaces returns clients for objects of any kind.
func (c *Client) Interfaces() (kubernetes.Interface, dynamic.Interface, error) {
	objects, err := dynamic.NewForConfig(c.config)
	return c.api, objects, err
}
