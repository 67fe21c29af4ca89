package kube

import (
	"bytes"
	"context"
	"crypto"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/keyutil"

	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

const (
	keysPod = "slipway-read-keys"
	// keysPodLife ends the pod if the command is killed. The next run removes it.
	keysPodLife = 5 * time.Minute
)

// AsAdministrator returns a client with the current context of a kubeconfig file. It fails unless the API answers it.
func AsAdministrator(ctx context.Context, path string) (*Client, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		// The parser's error could quote a key.
		return nil, fmt.Errorf("%s is missing, or is no kubeconfig", path)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("%s has no usable current context: %w", path, err)
	}
	if config.Insecure || !strings.HasPrefix(config.Host, "https://") {
		return nil, fmt.Errorf("%s does not verify the API server, so the cluster's keys cannot travel that way; "+
			"give it an https server and a certificate authority, without insecure-skip-tls-verify", path)
	}
	c, err := connect(spec.Endpoint{}, "", config)
	if err != nil {
		return nil, err
	}
	if _, err := c.api.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return nil, fmt.Errorf("%s cannot list the nodes at %s: %w", path, config.Host, err)
	}
	return c, nil
}

// WithKeys returns a client of the same server that trusts only the identity's authority, and has a certificate from it.
func (c *Client) WithKeys(identity pki.Identity) (*Client, error) {
	user, err := identity.Kubernetes.IssueClient("slipway", "system:masters", time.Now(), credentialLife)
	if err != nil {
		return nil, err
	}
	return connect(c.endpoint, identity.ID, &rest.Config{Host: c.config.Host, Proxy: c.config.Proxy, TLSClientConfig: rest.TLSClientConfig{
		ServerName: c.config.ServerName,
		CAData:     []byte(identity.Kubernetes.Certificate), CertData: []byte(user.Certificate), KeyData: []byte(user.Key),
	}})
}

// ReadKeys reads the cluster's keys from a control plane's disk. The identity has no ID, which only vCenter knows.
func (c *Client) ReadKeys(ctx context.Context, node string) (pki.Identity, error) {
	return c.readKeys(ctx, node, c.catInKeysPod)
}

func (c *Client) readKeys(ctx context.Context, node string, cat func(context.Context, string) ([]byte, error)) (_ pki.Identity, err error) {
	pods := c.api.CoreV1().Pods(metav1.NamespaceSystem)
	host, err := c.api.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
	if err != nil {
		return pki.Identity{}, err
	}
	etcd, err := pods.Get(ctx, "etcd-"+node, metav1.GetOptions{})
	if err != nil {
		return pki.Identity{}, err
	}
	if err := c.removeKeysPod(ctx); err != nil {
		return pki.Identity{}, err
	}
	defer func() { err = errors.Join(err, c.removeKeysPod(context.WithoutCancel(ctx))) }()
	if _, err := pods.Create(ctx, newKeysPod(host, etcd.Spec.Containers[0].Image), metav1.CreateOptions{}); err != nil {
		return pki.Identity{}, fmt.Errorf("reading the cluster's keys takes a pod in kube-system that mounts host paths: %w", err)
	}
	err = wait.For(ctx, Patience, func(ctx context.Context) error {
		pod, err := pods.Get(ctx, keysPod, metav1.GetOptions{})
		if err != nil || pod.Status.Phase == corev1.PodRunning {
			return err
		}
		err = fmt.Errorf("the pod %s on %s does not run: %s", keysPod, node, whyNotRunning(pod))
		if pod.Status.Phase == corev1.PodFailed {
			return wait.Final(err)
		}
		return err
	})
	if err != nil {
		return pki.Identity{}, err
	}
	return identityFrom(func(path string) ([]byte, error) { return cat(ctx, path) })
}

func whyNotRunning(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if state := container.State.Waiting; state != nil {
			return state.Reason + " " + state.Message
		}
		if state := container.State.Terminated; state != nil {
			return fmt.Sprintf("it ended with the code %d %s", state.ExitCode, state.Message)
		}
	}
	return string(pod.Status.Phase) + " " + pod.Status.Message
}

// newKeysPod runs etcd's image, which the node surely has. That has no shell or tools, so the pod borrows the node's.
func newKeysPod(node *corev1.Node, image string) *corev1.Pod {
	seconds := int64(keysPodLife.Seconds())
	pod := &corev1.Pod{
		ObjectMeta: probeMeta(keysPod, node),
		Spec:       probeSpec(corev1.Container{Image: image, Command: []string{"/usr/bin/sleep", fmt.Sprint(seconds)}}),
	}
	pod.Spec.NodeName, pod.Spec.HostNetwork = node.Name, true
	pod.Spec.RestartPolicy, pod.Spec.ActiveDeadlineSeconds = corev1.RestartPolicyNever, &seconds
	container := &pod.Spec.Containers[0]
	// Only root may read the keys.
	container.SecurityContext.RunAsNonRoot, container.SecurityContext.RunAsUser = nil, new(int64(0))
	container.SecurityContext.Capabilities.Add = nil
	container.SecurityContext.SELinuxOptions = &corev1.SELinuxOptions{Type: "spc_t"}
	for i, path := range []string{"/usr", "/lib", "/lib64", kubeadm.PKIDirectory} {
		name := fmt.Sprint("host-", i)
		source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true})
	}
	return pod
}

func (c *Client) removeKeysPod(ctx context.Context) error {
	return retry(ctx, "removing the pod kube-system/"+keysPod, func(ctx context.Context) error {
		err := c.api.CoreV1().Pods(metav1.NamespaceSystem).Delete(ctx, keysPod, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
		if apierrors.IsForbidden(err) {
			return wait.Final(fmt.Errorf("%w; use a kubeconfig with the role cluster-admin", err))
		}
		return ignoreNotFound(err)
	})
}

// catInKeysPod uses exec, whose output no log keeps, as one would that of the pod's own command.
func (c *Client) catInKeysPod(ctx context.Context, path string) ([]byte, error) {
	options := &corev1.PodExecOptions{Container: "probe", Command: []string{"/usr/bin/cat", path}, Stdout: true, Stderr: true}
	target := c.api.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceSystem).Resource("pods").Name(keysPod).
		SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewSPDYExecutor(c.config, "POST", target)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var content, complaint bytes.Buffer
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &content, Stderr: &complaint})
	if ctx.Err() != nil {
		// The streams may still be writing to the buffers.
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w %s", err, strings.TrimSpace(complaint.String()))
	}
	return content.Bytes(), nil
}

func identityFrom(read func(path string) ([]byte, error)) (id pki.Identity, err error) {
	var encryption string
	for name, into := range map[string]*string{
		"ca.crt": &id.Kubernetes.Certificate, "ca.key": &id.Kubernetes.Key,
		"front-proxy-ca.crt": &id.FrontProxy.Certificate, "front-proxy-ca.key": &id.FrontProxy.Key,
		"etcd/ca.crt": &id.Etcd.Certificate, "etcd/ca.key": &id.Etcd.Key,
		"sa.pub": &id.ServiceAccount.Public, "sa.key": &id.ServiceAccount.Key,
		"encryption.yaml": &encryption,
	} {
		content, err := read(kubeadm.PKIDirectory + "/" + name)
		if err != nil {
			return pki.Identity{}, fmt.Errorf("reading %s/%s: %w", kubeadm.PKIDirectory, name, err)
		}
		*into = string(content)
	}
	for name, pair := range map[string]pki.Pair{"ca": id.Kubernetes, "front-proxy-ca": id.FrontProxy, "etcd/ca": id.Etcd} {
		if _, err := pair.TLS(); err != nil {
			return pki.Identity{}, fmt.Errorf("%s/%s.key is not the key of its certificate", kubeadm.PKIDirectory, name)
		}
	}
	if !isPair(id.ServiceAccount) {
		return pki.Identity{}, errors.New(kubeadm.PKIDirectory + "/sa.key is not the key of sa.pub")
	}
	id.SecretsKey, err = kubeadm.SecretsKeyIn([]byte(encryption))
	return id, err
}

func isPair(signer pki.Signer) bool {
	private, _ := keyutil.ParsePrivateKeyPEM([]byte(signer.Key))
	public, _ := keyutil.ParsePublicKeysPEM([]byte(signer.Public))
	key, canSign := private.(crypto.Signer)
	if !canSign || len(public) != 1 {
		return false
	}
	own, compares := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return compares && own.Equal(public[0])
}
