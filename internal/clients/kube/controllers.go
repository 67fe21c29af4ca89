package kube

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/cert"

	"github.com/slipway/slipway/internal/clients/wait"
)

const (
	// controllerTimeout covers a leader election and the start of the winner's controllers.
	controllerTimeout = time.Minute
	// probeLabel ties a probe's pod to its Deployment.
	probeLabel = "slipway/probe"
)

// VerifyControllers returns once the leading controller manager and scheduler have done what a join and a workload need
// of them: signed a kubelet's certificate, made a Deployment's pod, and given it a node. The pod goes to a control plane.
func (c *Client) VerifyControllers(ctx context.Context, node string) error {
	// A random name keeps an earlier leader's work from counting.
	p := controllerProbe{Client: c, node: node, name: "slipway-probe-" + strings.ToLower(rand.Text()[:10])}
	defer deleteQuietly(ctx, c.api.AppsV1().Deployments(metav1.NamespaceSystem).Delete, p.name)
	defer deleteQuietly(ctx, c.api.CertificatesV1().CertificateSigningRequests().Delete, p.name)
	if err := retry(ctx, "trying the controllers", p.create); err != nil {
		return err
	}
	return wait.WithBackoff(ctx, controllerTimeout+Patience, wait.FailFast(controllerTimeout, p.check))
}

type controllerProbe struct {
	*Client
	node, name string
}

func (p controllerProbe) create(ctx context.Context) error {
	node, err := p.api.CoreV1().Nodes().Get(ctx, p.node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	static, err := p.api.CoreV1().Pods(metav1.NamespaceSystem).Get(ctx, scheduler+"-"+p.node, metav1.GetOptions{})
	if err != nil {
		return err
	}
	own := map[string]string{probeLabel: p.name}
	pod := probeSpec(corev1.Container{Image: static.Spec.Containers[0].Image, Command: []string{scheduler, "--version"}})
	pod.NodeSelector = map[string]string{corev1.LabelHostname: node.Labels[corev1.LabelHostname]}
	_, err = p.api.AppsV1().Deployments(metav1.NamespaceSystem).Create(ctx, &appsv1.Deployment{
		ObjectMeta: probeMeta(p.name, node),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: own},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: own}, Spec: pod},
		},
	}, metav1.CreateOptions{})
	// If an admission policy refuses the Deployment, only the certificate can be checked.
	if ignoreExists(err) != nil && !isRefusal(err) {
		return err
	}
	return p.requestCertificate(ctx)
}

// requestCertificate asks as a joining kubelet does, for a key that it drops.
func (p controllerProbe) requestCertificate(ctx context.Context) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	request, err := cert.MakeCSR(key, &pkix.Name{CommonName: nodeUserPrefix + p.name, Organization: []string{nodeGroup}}, nil, nil)
	if err != nil {
		return err
	}
	_, err = p.api.CertificatesV1().CertificateSigningRequests().Create(ctx, &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{Name: p.name},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request:    request,
			SignerName: certificatesv1.KubeAPIServerClientKubeletSignerName,
			Usages:     []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth},
		},
	}, metav1.CreateOptions{})
	return ignoreExists(err)
}

func (p controllerProbe) check(ctx context.Context) error {
	pods, err := p.api.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{
		LabelSelector: labels.Set{probeLabel: p.name}.String(),
	})
	if err != nil {
		return err
	}
	deployment, err := p.api.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, p.name, metav1.GetOptions{})
	if ignoreNotFound(err) != nil {
		return err
	}
	// A controller that reports its pod as refused does work.
	refused := err != nil || slices.ContainsFunc(deployment.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentReplicaFailure
	})
	request, err := p.api.CertificatesV1().CertificateSigningRequests().Get(ctx, p.name, metav1.GetOptions{})
	switch {
	case err != nil:
		return err
	case !refused && len(pods.Items) == 0:
		return p.idleFault(ctx, controllerManager, "makes no pod for a Deployment", "controllerManager")
	case len(request.Status.Certificate) == 0:
		return p.idleFault(ctx, controllerManager, "signs no certificate for a kubelet, so no node could join", "controllerManager")
	case !refused && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" }):
		return p.idleFault(ctx, scheduler, "gives a pod no node", "scheduler")
	}
	return nil
}

// idleFault is the fault for a component that has not done its job, with its leader's last log lines.
func (p controllerProbe) idleFault(ctx context.Context, component, failure, setting string) error {
	leases, err := p.leaderLeases(ctx)
	leader := p.node
	for _, lease := range leases {
		if lease.Name == component {
			leader = leaderOf(lease)
		}
	}
	lines := p.lastLines(ctx, metav1.NamespaceSystem, component+"-"+leader, component)
	return wait.Fault(errors.Join(err,
		fmt.Errorf("the %s on %s %s; check controlPlane.%s.args%s", component, leader, failure, setting, lines)))
}
