package pki

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"time"

	clientcmd "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"
)

// StackUser holds the stack's own kubeconfig.
const StackUser = "stack"

const subjectPrefix = "slipway:"

// Grant is one kubeconfig. Kubernetes cannot revoke a certificate, so each has a name that no other will, and is in no
// group. All its rights are from a binding to that name.
type Grant struct {
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Expires time.Time `json:"expires,omitzero"`
	// Role is the ClusterRole that it is bound to. One with a Group has no role, and may act as User in that group instead.
	Role  string `json:"role,omitempty"`
	Group string `json:"group,omitempty"`
}

// AdminRole has every right.
const AdminRole = "cluster-admin"

// NewGrant returns one with an administrator's rights.
func NewGrant(user string, now time.Time, life time.Duration) Grant {
	const idLength = 10
	return Grant{ID: strings.ToLower(rand.Text()[:idLength]), User: user, Expires: now.Add(life).UTC().Truncate(time.Second), Role: AdminRole}
}

// Subject is the name by which the API server and its audit log know the holder.
func (g Grant) Subject() string { return subjectPrefix + g.User + ":" + g.ID }

// Issue renders a grant's kubeconfig, with a new key.
func (id Identity) Issue(cluster, server string, grant Grant, now time.Time) ([]byte, error) {
	user, err := id.Kubernetes.IssueClient(grant.Subject(), "", now, grant.Expires.Sub(now))
	if err != nil {
		return nil, err
	}
	config := id.userConfig(cluster, server, user)
	if grant.Group != "" {
		config.AuthInfos[0].AuthInfo.Impersonate, config.AuthInfos[0].AuthInfo.ImpersonateGroups = grant.User, []string{grant.Group}
	}
	return yaml.Marshal(config)
}

// StackGrant reads the grant of a stack's kubeconfig. One from the first release has none, and is in kubeadm's group.
func StackGrant(kubeconfig string) (grant Grant, ok bool) {
	var config clientcmd.Config
	if yaml.Unmarshal([]byte(kubeconfig), &config) != nil || len(config.AuthInfos) != 1 {
		return Grant{}, false
	}
	block, _ := pem.Decode(config.AuthInfos[0].AuthInfo.ClientCertificateData)
	if block == nil {
		return Grant{}, false
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return Grant{}, false
	}
	id, ok := strings.CutPrefix(certificate.Subject.CommonName, Grant{User: StackUser}.Subject())
	if !ok {
		return Grant{}, false
	}
	return Grant{ID: id, User: StackUser, Expires: certificate.NotAfter, Role: AdminRole}, true
}
