package kube

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/slipway/slipway/internal/plan/machine"
)

// NodeFollower lists the nodes again and again, at little cost to the API server. Unlike an informer it holds no
// connection between calls, which could go silent unnoticed. It is not for concurrent use.
type NodeFollower struct {
	client *Client
	nodes  map[string]machine.Node
	// version is empty while the nodes must be listed.
	version string
}

// FollowNodes returns one that knows no node yet.
func (c *Client) FollowNodes() *NodeFollower { return &NodeFollower{client: c} }

// Nodes makes one attempt. Unless all is set it asks only for the changes since the last call, which takes a second.
func (f *NodeFollower) Nodes(ctx context.Context, all bool) (map[string]machine.Node, error) {
	// A list does whatever a watch has failed to, as when its version has become too old.
	if all || f.version == "" || f.catchUp(ctx) != nil {
		if err := f.list(ctx); err != nil {
			return nil, fmt.Errorf("listing nodes: %w", err)
		}
	}
	return maps.Clone(f.nodes), nil
}

func (f *NodeFollower) list(ctx context.Context) error {
	f.version = ""
	list, err := f.client.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	f.nodes, f.version = map[string]machine.Node{}, list.ResourceVersion
	for i := range list.Items {
		f.nodes[list.Items[i].Name] = f.client.toMachineNode(&list.Items[i])
	}
	return nil
}

func (f *NodeFollower) catchUp(ctx context.Context) error {
	options := metav1.ListOptions{ResourceVersion: f.version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(1))}
	changes, err := f.client.api.CoreV1().Nodes().Watch(ctx, options)
	if err != nil {
		return err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		node, isNode := change.Object.(*corev1.Node)
		if !isNode {
			return apierrors.FromObject(change.Object)
		}
		f.version = node.ResourceVersion
		switch change.Type {
		case watch.Added, watch.Modified:
			f.nodes[node.Name] = f.client.toMachineNode(node)
		case watch.Deleted:
			delete(f.nodes, node.Name)
		}
	}
	return ctx.Err()
}
