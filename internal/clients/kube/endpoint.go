package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway/slipway/internal/clients/wait"
)

const (
	// probes is three turns of a balancer over the largest control plane.
	probes = 24
	// lastRequests is how long the requests under way get to end.
	lastRequests = 2 * time.Second
)

// endpointSteps is the base.Cluster from which each type of endpoint composes its behaviour.
type endpointSteps struct{ client *Client }

func (s endpointSteps) EditNode(ctx context.Context, node string, edit func(*corev1.Node)) error {
	return s.client.editNode(ctx, node, edit)
}

func (s endpointSteps) StaticPod(ctx context.Context, name, node string) (*corev1.Pod, error) {
	pod, err := s.client.api.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, name+"-"+node, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if err := s.client.containerFault(ctx, *pod); err != nil {
		return nil, wait.Fault(err)
	}
	return pod, nil
}

func (s endpointSteps) PassLease(ctx context.Context, lease, from, to string) error {
	return s.client.passLease(ctx, lease, from, to)
}

func (s endpointSteps) AwaitMoved(ctx context.Context, node string, move func(context.Context) error) error {
	return retry(ctx, "moving the endpoint off "+node, func(ctx context.Context) error {
		if move != nil {
			if err := move(ctx); err != nil {
				return err
			}
		}
		return s.checkAvoids(ctx, node, 1)
	})
}

func (s endpointSteps) AwaitOther(ctx context.Context, node string) error {
	return retry(ctx, "waiting for the endpoint to use another control plane than "+node, func(ctx context.Context) (err error) {
		for range probes {
			err = s.checkAvoids(ctx, node, 1)
			if err == nil {
				break
			}
		}
		return err
	})
}

func (s endpointSteps) AwaitAvoided(ctx context.Context, node string) error {
	err := retry(ctx, "taking "+node+" out of the endpoint", func(ctx context.Context) error { return s.checkAvoids(ctx, node, probes) })
	if err != nil {
		return err
	}
	return wait.Pause(ctx, lastRequests)
}

// checkAvoids fails if one of so many new connections reaches a node.
func (s endpointSteps) checkAvoids(ctx context.Context, node string, connections int) error {
	for range connections {
		names, err := s.client.Answering(ctx)
		if err != nil {
			return err
		}
		if slices.Contains(names, node) {
			return fmt.Errorf("%s still holds %s", node, s.client.endpoint.Host)
		}
	}
	return nil
}
