package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// workersTried is how many workers an API server may fail to reach before the fault is taken to be its own.
const workersTried = 3

// CheckAPIServer checks that one control plane's API server, whichever holds the endpoint, reaches etcd and the
// kubelets. Slipway's own connection to etcd depends on both. It makes one attempt.
func (c *Client) CheckAPIServer(ctx context.Context, node string) error {
	own, err := c.apiServerClient(node)
	if err != nil {
		return err
	}
	defer own.hangUp()
	if answer, err := own.api.Discovery().RESTClient().Get().AbsPath("/readyz").DoRaw(ctx); err != nil {
		return wait.Fault(fmt.Errorf("its API server is not ready: %w %s", err, answer))
	}
	controlPlanes, err := c.ControlPlanes(ctx)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(controlPlanes)) {
		if name == node || controlPlanes[name].Ready {
			if err := own.CheckKubelet(ctx, name); err != nil {
				return wait.Fault(err)
			}
		}
	}
	workers, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "!" + kubeadm.ControlPlaneRole, Limit: workersTried})
	if err != nil {
		return err
	}
	var failures []error
	for _, worker := range workers.Items {
		if !c.toMachineNode(&worker).Ready {
			continue
		}
		err := own.CheckKubelet(ctx, worker.Name)
		if err == nil || c.CheckKubelet(ctx, worker.Name) != nil {
			// One that the other API servers do not reach either says nothing against this one.
			return nil
		}
		failures = append(failures, err)
	}
	return wait.Fault(errors.Join(failures...))
}

// apiServerClient returns a client of one node's API server, by a port forward through the endpoint.
func (c *Client) apiServerClient(node string) (*Client, error) {
	config := rest.CopyConfig(c.config)
	config.ServerName = "kubernetes"
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return c.DialPod(ctx, "kube-apiserver-"+node, spec.APIServerPort)
	}
	return connect(c.endpoint, c.owner, config)
}

// CheckKubelet fails unless the API server reaches a node's kubelet. It makes one attempt.
func (c *Client) CheckKubelet(ctx context.Context, node string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := c.api.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("healthz").MaxRetries(0).Do(ctx).Error()
	if err != nil {
		return fmt.Errorf(
			"the API server does not reach the kubelet of %s: %w; check that port 10250 is open, and controlPlane.apiServer.args: "+
				"with kubelet-certificate-authority, nodes with self-signed certificates must be replaced first", node, err)
	}
	return nil
}
