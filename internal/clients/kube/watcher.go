package kube

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	watchComponent  = "slipway-watch"
	watchHistoryKey = "history"
	// maxEventMessage is the limit of the newer API for events.
	maxEventMessage = 1024
)

// watchHistoryName has the cluster's name in it, since several stacks may join nodes to one control plane.
func watchHistoryName(cluster string) string { return watchComponent + "-" + cluster }

// WatchHistory reads what SetWatchHistory wrote, in one attempt. Both results are empty if there is no ConfigMap yet.
func (c *Client) WatchHistory(ctx context.Context, cluster string) (text, resourceVersion string, err error) {
	stored, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, watchHistoryName(cluster), metav1.GetOptions{})
	if err != nil {
		return "", "", ignoreNotFound(err)
	}
	return stored.Data[watchHistoryKey], stored.ResourceVersion, nil
}

// SetWatchHistory makes one attempt. It fails with Conflict or AlreadyExists if there was a write since that resourceVersion.
func (c *Client) SetWatchHistory(ctx context.Context, cluster, text, resourceVersion string) (err error) {
	configMaps := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	wanted := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: watchHistoryName(cluster), ResourceVersion: resourceVersion},
		Data:       map[string]string{watchHistoryKey: text},
	}
	if resourceVersion == "" {
		_, err = configMaps.Create(ctx, wanted, metav1.CreateOptions{})
	} else {
		_, err = configMaps.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing the ConfigMap kube-system/%s: %w", wanted.Name, err)
	}
	return nil
}

// WatchEvent is news from `slipway watch`.
type WatchEvent struct {
	Warning         bool
	Reason, Message string
	// Node is empty for news of the whole cluster.
	Node string
}

// PublishWatchEvent makes one attempt. All go to the namespace default, where a Node's must be.
func (c *Client) PublishWatchEvent(ctx context.Context, cluster string, news WatchEvent) error {
	now := metav1.Now()
	event := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: watchHistoryName(cluster) + "-"},
		InvolvedObject: corev1.ObjectReference{Kind: "Cluster", Name: cluster},
		Type:           corev1.EventTypeNormal, Reason: news.Reason,
		Message: strings.ToValidUTF8(news.Message[:min(len(news.Message), maxEventMessage)], ""),
		Source:  corev1.EventSource{Component: watchComponent}, ReportingController: watchComponent,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if news.Warning {
		event.Type = corev1.EventTypeWarning
	}
	if news.Node != "" {
		// With its name for a UID, as the kubelet writes them, `kubectl describe node` shows it.
		event.InvolvedObject = corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: news.Node, UID: types.UID(news.Node)}
	}
	_, err := c.api.CoreV1().Events(metav1.NamespaceDefault).Create(ctx, event, metav1.CreateOptions{})
	return err
}

// HangUp closes the idle connections, which may lead to an API server that has lost the endpoint.
func (c *Client) HangUp() { c.hangUp() }
