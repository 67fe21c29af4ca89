package relay

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway/slipway/internal/clients/home"
)

const folder = "relays"

// Reference is what the plugin is given for a kubeconfig. It is kept in state, so it is the same on every machine.
func Reference(name string) string { return home.Reference(folder, name) }

// Destination identifies a kubeconfig's cluster, whatever its credentials. Both results are empty if the kubeconfig cannot be read.
func Destination(kubeconfig string) (server, digest string) {
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil || config.Contexts[config.CurrentContext] == nil {
		return "", ""
	}
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	if cluster == nil {
		return "", ""
	}
	sum := sha256.Sum256(append([]byte(cluster.Server+"\n"), cluster.CertificateAuthorityData...))
	return cluster.Server, fmt.Sprintf("%x", sum[:8])
}

// Relay is the set of loopback servers that one kubeconfig file leads to.
type Relay struct {
	name    string
	config  *clientapi.Config
	servers []*server
	path    string
}

// New returns one that serves nothing yet.
func New(name string) *Relay { return &Relay{name: name, config: clientapi.NewConfig()} }

// Serve passes the requests of a context on with a kubeconfig's credentials, and writes the file that Reference names.
func (r *Relay) Serve(context, kubeconfig string) error {
	s, err := serve(kubeconfig)
	if err != nil {
		return err
	}
	r.servers = append(r.servers, s)
	r.config.Clusters[context] = &s.cluster
	r.config.AuthInfos[context] = &s.user
	r.config.Contexts[context] = &clientapi.Context{Cluster: context, AuthInfo: context, Namespace: s.namespace}
	content, err := clientcmd.Write(*r.config)
	if err == nil {
		r.path, err = home.Write(content, folder, r.name)
	}
	return err
}

// Close ends the servers, and removes the file.
func (r *Relay) Close() (err error) {
	for _, s := range r.servers {
		err = errors.Join(err, s.Close())
	}
	if gone := os.Remove(r.path); !errors.Is(gone, fs.ErrNotExist) {
		err = errors.Join(err, gone)
	}
	return err
}
