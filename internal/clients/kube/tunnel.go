package kube

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/httpstream"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

// DialPod connects to a port of a pod in kube-system through the API server, as `kubectl port-forward`
// does. So Slipway needs a way to the endpoint only, and none to the nodes.
func (c *Client) DialPod(ctx context.Context, pod string, port int) (net.Conn, error) {
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	target := c.api.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("pods").Name(pod).SubResource("portforward").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), nil)
	if err != nil {
		return nil, err
	}

	// The SPDY upgrade heeds the context only while it dials, so it runs in a goroutine.
	type opened struct {
		conn net.Conn
		err  error
	}
	result := make(chan opened)
	go func() {
		var o opened
		var session httpstream.Connection
		session, _, o.err = spdy.Negotiate(upgrader, &http.Client{Transport: transport}, request, portforward.PortForwardProtocolV1Name)
		if o.err == nil {
			o.conn, o.err = openTunnel(session, port)
		}
		select {
		case result <- o:
		case <-ctx.Done():
			if o.err == nil {
				_ = o.conn.Close()
			}
		}
	}()
	select {
	case o := <-result:
		if o.err != nil {
			return nil, fmt.Errorf("reaching the pod %s: %w", pod, o.err)
		}
		return o.conn, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("reaching the pod %s: %w", pod, ctx.Err())
	}
}

// openTunnel owns the session. The pipe gives the stream a connection's deadlines.
func openTunnel(session httpstream.Connection, port int) (net.Conn, error) {
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return session.CreateStream(headers)
	}
	// The kubelet forwards nothing until it has both streams.
	failures, err := open(corev1.StreamTypeError)
	var data httpstream.Stream
	if err == nil {
		data, err = open(corev1.StreamTypeData)
	}
	if err != nil {
		_ = session.Close()
		return nil, err
	}

	near, far := net.Pipe()
	// Whichever direction ends first ends the tunnel, and the user of the connection sees it closed.
	forward := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = far.Close()
		_ = session.Close()
	}
	go forward(far, data)
	go forward(data, far)
	go func() { _, _ = io.Copy(io.Discard, failures) }()
	return near, nil
}
