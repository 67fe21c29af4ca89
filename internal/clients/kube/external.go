package kube

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// External is a control plane that something else runs.
type External struct {
	APIAddress machine.APIAddress
	// Authority is the PEM certificate by which nodes recognise it.
	Authority string
	config    *rest.Config
}

// ParseExternal reads the current context of a kubeconfig. Its error is a spec.Problem, and quotes none of it.
func ParseExternal(kubeconfig string) (External, error) {
	refuse := func(message, remedy string) (External, error) {
		return External{}, spec.Problem{Field: spec.ExternalField, Message: "the kubeconfig " + message, Remedy: remedy}
	}
	const flatten = "give the output of `kubectl config view --minify --flatten`, not a path or base64"
	if problem, refused := errors.AsType[spec.Problem](spec.CheckKubeconfig(kubeconfig)); refused {
		return refuse(problem.Message, problem.Remedy)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return refuse("cannot be read, or has no usable current context", flatten)
	}
	authorities, err := cert.ParseCertsPEM(config.CAData)
	if err != nil || config.Insecure {
		return refuse("has no certificate-authority-data, without which nodes cannot recognise the control plane", flatten)
	}
	server, err := url.Parse(config.Host)
	if err != nil || server.Scheme != "https" || server.User != nil || strings.Trim(server.Path, "/") != "" ||
		config.ServerName != "" && config.ServerName != server.Hostname() {
		return refuse("does not lead straight to an API server, as a node needs",
			"use one whose server is https://<host>:<port>, with no path and no tls-server-name")
	}
	port, err := strconv.ParseUint(cmp.Or(server.Port(), "443"), 10, 16)
	if err != nil {
		return refuse("has a port out of range", "correct its server")
	}
	sum := sha256.Sum256(authorities[0].RawSubjectPublicKeyInfo)
	return External{config: config, Authority: string(config.CAData), APIAddress: machine.APIAddress{
		Host: server.Hostname(), PublicHost: server.Hostname(), Port: int(port), Authority: fmt.Sprintf("%x", sum[:8]),
	}}, nil
}

// DefaultNamespace returns the namespace of a kubeconfig's current context. Its error quotes none of the kubeconfig.
func DefaultNamespace(kubeconfig string) (string, error) {
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return "", errors.New("the kubeconfig of " + spec.ExternalField + " has no current context")
	}
	return cmp.Or(config.Contexts[config.CurrentContext].Namespace, metav1.NamespaceDefault), nil
}

// Client returns a client with the kubeconfig's own credentials. owner is the ID of the stack's cluster.
func (e External) Client(owner string) (*Client, error) {
	return connect(e.APIAddress.ForSlipway(spec.HostedEndpoint()), owner, rest.CopyConfig(e.config))
}

// Version asks the API server for its version. It makes one attempt.
func (c *Client) Version(ctx context.Context) (spec.Version, error) {
	answer, err := c.api.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	if err != nil {
		return spec.Version{}, err
	}
	var info version.Info
	if err := json.Unmarshal(answer, &info); err != nil {
		return spec.Version{}, err
	}
	// A vendor may add a suffix.
	parsed, err := utilversion.ParseGeneric(info.GitVersion)
	if err != nil {
		return spec.Version{}, err
	}
	return spec.Version{Major: int(parsed.Major()), Minor: int(parsed.Minor()), Patch: int(parsed.Patch())}, nil
}

// CheckJoinable fails until the control plane has what kubeadm join reads. It makes one attempt.
func (c *Client) CheckJoinable(ctx context.Context) error {
	for _, name := range []string{"kubeadm-config", "kubelet-config"} {
		if _, err := c.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, name, metav1.GetOptions{}); err != nil {
			return fmt.Errorf("reading the ConfigMap kube-system/%s, which kubeadm join needs: %w", name, err)
		}
	}
	return nil
}
