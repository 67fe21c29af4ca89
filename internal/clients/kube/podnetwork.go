package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/slipway/slipway/internal/clients/wait"
)

// The pod network's probe is a CoreDNS pod that only forwards. Slipway queries it through a port forward, so an answer has
// travelled from a pod on the node to the cluster's DNS and back. Network policies usually leave that path open.
const (
	// servicePort forwards by UDP to the Service that every pod is given.
	servicePort = 1053
	// peerPort forwards by TCP to DNS pods on other nodes.
	peerPort = 1054
	// corefileKey is the annotation that the probe reads as its configuration.
	corefileKey = "slipway/corefile"

	// dnsGrace is how long CoreDNS gets to have a ready pod. After that a node is checked without it, since a
	// cluster whose DNS is down must still be able to get the new nodes that fix it.
	dnsGrace = time.Minute
	// probeLife ends a probe that a killed update has left.
	probeLife = time.Hour
)

// VerifyPodNetwork returns once a pod on a node has reached the cluster's DNS through its Service, and a pod on another
// node if DNS has one there. An error that shows the node to be broken is a wait.Fault.
func (c *Client) VerifyPodNetwork(ctx context.Context, node string, timeout time.Duration) error {
	p := networkProbe{
		Client:    c,
		node:      node,
		name:      "slipway-probe-" + node,
		graceEnds: time.Now().Add(dnsGrace),
		ask:       c.askProbe,
		reach:     c.CheckKubelet,
	}
	defer deleteQuietly(ctx, c.api.CoreV1().Pods(metav1.NamespaceSystem).Delete, p.name)
	return wait.WithBackoff(ctx, timeout, wait.FailFast(FaultPatience, p.attempt))
}

type networkProbe struct {
	*Client
	node, name string
	graceEnds  time.Time
	ask        func(ctx context.Context, pod string, port int) error
	reach      func(ctx context.Context, node string) error
}

func (p networkProbe) attempt(ctx context.Context) error {
	if err := p.checkPods(ctx, p.node, isNetworkPod); err != nil {
		return err
	}
	d, found, err := p.dns(ctx)
	if !found {
		return err
	}
	serving := slices.DeleteFunc(d.pods, func(pod corev1.Pod) bool { return !isPodReady(pod) })
	if len(serving) == 0 && time.Now().Before(p.graceEnds) {
		return errors.New("CoreDNS has no ready pod yet")
	}
	var peers, peerNodes []string
	for _, pod := range serving {
		// CoreDNS forwards to fifteen servers at most, and a few are enough.
		if pod.Spec.NodeName != p.node && len(peers) < 3 {
			peers = append(peers, pod.Status.PodIP)
			peerNodes = append(peerNodes, pod.Spec.NodeName)
		}
	}
	if running, err := p.start(ctx, d, corefile(peers)); !running || len(serving) == 0 {
		return err
	}
	if err := p.reach(ctx, p.node); err != nil {
		// An external control plane need not have a way to its nodes. That the pod runs is then all that can be seen.
		if p.endpoint.Traits().Hosted {
			return nil
		}
		return wait.Fault(err)
	}
	if len(peers) > 0 {
		if err := p.ask(ctx, p.name, peerPort); err != nil {
			return wait.Fault(fmt.Errorf("a pod on %s does not reach CoreDNS's pods on %s: %w; "+
				"check that the pod network's port is open between the nodes. "+
				"If the fault is the older nodes', replace them with bootstrap.skipNetworkCheck",
				p.node, strings.Join(slices.Compact(peerNodes), ", "), err))
		}
	}
	if err := p.ask(ctx, p.name, servicePort); err != nil {
		return wait.Fault(fmt.Errorf("a pod on %s gets no answer from the Service of the cluster's DNS: %w", p.node, err))
	}
	return nil
}

// corefile holds only addresses that the API server has validated.
func corefile(peers []string) string {
	const server = ".:%d {\n  errors\n  forward . %s {\n    %s\n  }\n}\n"
	text := fmt.Sprintf(server, servicePort, "/etc/resolv.conf", "prefer_udp")
	if len(peers) > 0 {
		text += fmt.Sprintf(server, peerPort, strings.Join(peers, " "), "force_tcp")
	}
	return text
}

// start takes one step towards a running probe. If it returns false and no error, the node has no room for one.
func (p networkProbe) start(ctx context.Context, d dns, corefile string) (running bool, err error) {
	pods := p.api.CoreV1().Pods(metav1.NamespaceSystem)
	starting := errors.New("the pod " + p.name + " is starting")
	pod, err := pods.Get(ctx, p.name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return false, errors.Join(starting, p.create(ctx, d, corefile))
	case err != nil:
		return false, err
	case pod.Status.Reason == "OutOfpods":
		return false, nil
	case pod.Annotations[corefileKey] != corefile:
		return false, errors.Join(starting, pods.Delete(ctx, p.name, metav1.DeleteOptions{}))
	case pod.Status.Phase == corev1.PodFailed:
		ended := fmt.Errorf("the pod %s has ended: %s", p.name, pod.Status.Message)
		return false, wait.Fault(errors.Join(ended, pods.Delete(ctx, p.name, metav1.DeleteOptions{})))
	case isPodReady(*pod):
		return true, nil
	}
	if err := p.containerFault(ctx, *pod); err != nil {
		return false, wait.Fault(err)
	}
	if err := p.sandboxFault(ctx, pod); err != nil {
		return false, err
	}
	return false, starting
}

func (p networkProbe) create(ctx context.Context, d dns, corefile string) error {
	node, err := p.api.CoreV1().Nodes().Get(ctx, p.node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	like := d.deployment.Spec.Template.Spec
	own := max(0, slices.IndexFunc(like.Containers, func(c corev1.Container) bool { return c.Name == coreDNS }))
	pod := &corev1.Pod{ObjectMeta: probeMeta(p.name, node), Spec: probeSpec(corev1.Container{
		Image:        like.Containers[own].Image,
		Args:         []string{"-conf", "/etc/coredns/Corefile"},
		VolumeMounts: []corev1.VolumeMount{{Name: "corefile", MountPath: "/etc/coredns"}},
	})}
	pod.Annotations = map[string]string{corefileKey: corefile}
	pod.Spec.NodeName = p.node
	pod.Spec.ImagePullSecrets = like.ImagePullSecrets
	pod.Spec.ActiveDeadlineSeconds = new(int64(probeLife.Seconds()))
	pod.Spec.Volumes = []corev1.Volume{{Name: "corefile", VolumeSource: corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{
		Items: []corev1.DownwardAPIVolumeFile{
			{Path: "Corefile", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + corefileKey + "']"}},
		},
	}}}}
	_, err = p.api.CoreV1().Pods(metav1.NamespaceSystem).Create(ctx, pod, metav1.CreateOptions{})
	if isRefusal(err) {
		return wait.Fault(fmt.Errorf("%w; allow that pod, or set bootstrap.skipNetworkCheck", err))
	}
	return ignoreExists(err)
}

// sandboxFault returns the container runtime's error for a pod that gets no network. Only an event has it.
func (p networkProbe) sandboxFault(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.PodIP != "" {
		return nil
	}
	events, err := p.api.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("involvedObject.uid", string(pod.UID)).String(),
	})
	if err != nil {
		return err
	}
	// An event's name ends in its time, so they are listed in order. A later one shows that the pod has got further.
	if n := len(events.Items); n > 0 && events.Items[n-1].Reason == "FailedCreatePodSandBox" {
		return wait.Fault(fmt.Errorf("a pod on %s gets no network: %s", p.node, events.Items[n-1].Message))
	}
	return nil
}

// askProbe looks up the name of the API's own Service, which is there whatever the cluster's domain.
func (c *Client) askProbe(ctx context.Context, pod string, port int) error {
	service, err := c.api.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	resolver := &net.Resolver{
		PreferGo: true,
		Dial:     func(ctx context.Context, _, _ string) (net.Conn, error) { return c.DialPod(ctx, pod, port) },
	}
	_, err = resolver.LookupAddr(ctx, service.Spec.ClusterIP)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("no answer in %s", probeTimeout)
	}
	// The whole error names this machine's own DNS server, which was never asked.
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New(failure.Err)
	}
	return err
}
