package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/clients/kube"
)

// LongestAccess bounds the life of a person's kubeconfig.
const LongestAccess = 30 * 24 * time.Hour

// Access is whom a kubeconfig is for.
type Access struct {
	User, Group string
	Life        time.Duration
	// Role is a ClusterRole, whose rights it has everywhere. With a Group instead, it has those that your bindings give the
	// user and the group.
	Role string
	// Server is a URL with one of endpoint.extraNames. It defaults to the endpoint.
	Server string
	// Cluster is the cluster's name, if the stack holds several.
	Cluster string
}

// Credential is a kubeconfig that has rights in a cluster.
type Credential = pki.Grant

// Check refuses what can be told without the cluster.
func (a Access) Check() error {
	server, err := url.Parse(a.Server)
	switch {
	case a.User == "" || (a.Group == "") == (a.Role == ""):
		return errors.New("name a user, and either a role, such as view or cluster-admin, or a group that your own bindings give rights")
	case strings.ContainsFunc(a.User+a.Group+a.Role, unicode.IsControl):
		return errors.New("a name has a line break or another control character; remove it")
	case strings.HasPrefix(a.User, "system:") || strings.HasPrefix(a.Group, "system:"):
		return errors.New("names that start with system: are Kubernetes' own; for an administrator use the role cluster-admin")
	case a.User == pki.StackUser:
		return errors.New("the user stack holds the stack's own kubeconfig; choose another name")
	case a.Life < time.Minute || a.Life > LongestAccess:
		return fmt.Errorf("a life of %s is out of range; use 1m to %.0fh", a.Life, LongestAccess.Hours())
	case a.Server != "" && (err != nil || server.Scheme != "https" || server.Hostname() == "" || server.User != nil):
		return errors.New("the server is not of the form https://HOST:PORT")
	}
	return nil
}

// Issue returns a kubeconfig with a new client certificate, and what revokes it. The cluster must answer, since the rights
// are from a binding of its own.
func (s *Stack) Issue(ctx context.Context, access Access) (kubeconfig []byte, grant Credential, err error) {
	if err := access.Check(); err != nil {
		return nil, grant, err
	}
	cluster, api, _, err := s.own(ctx, access.Cluster)
	if err != nil {
		return nil, grant, err
	}
	now := time.Now()
	grant = pki.NewGrant(access.User, now, access.Life)
	// kubeadm's group stands for its role.
	if access.Group != kube.KubeadmGroup {
		grant.Role, grant.Group = access.Role, access.Group
	}
	if err := checkGrant(ctx, api, grant.Role, access.Server); err != nil {
		return nil, grant, err
	}
	kubeconfig, err = cluster.Identity.Issue(cluster.Name, cmp.Or(access.Server, cluster.URL), grant, now)
	if err != nil {
		return nil, grant, err
	}
	return kubeconfig, grant, api.Grant(ctx, grant)
}

func checkGrant(ctx context.Context, api *kube.Client, role, server string) error {
	if _, err := api.Answering(ctx); err != nil {
		return err
	}
	if role != "" {
		if exists, err := api.HasClusterRole(ctx, role); err != nil || !exists {
			return cmp.Or(err, fmt.Errorf("the cluster has no ClusterRole %q; view, edit and cluster-admin are built in", role))
		}
	}
	address, err := url.Parse(server)
	if err != nil || server == "" {
		return err
	}
	if named, err := api.CertificateCovers(ctx, address.Hostname()); err != nil || !named {
		return cmp.Or(err, fmt.Errorf("the API server's certificate lacks %s; add it to endpoint.extraNames, and update the stack", address.Hostname()))
	}
	return nil
}

// Credentials lists the kubeconfigs that have rights, the stack's too. An empty name is the stack's only cluster.
func (s *Stack) Credentials(ctx context.Context, cluster string) ([]Credential, error) {
	_, api, _, err := s.own(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return api.Grants(ctx)
}

// Revoke takes all rights from the kubeconfig with an ID, or from all of a user's, and returns those. The user stack holds the
// stack's own, of which the next update then issues another.
func (s *Stack) Revoke(ctx context.Context, cluster, idOrUser string) ([]Credential, error) {
	_, api, _, err := s.own(ctx, cluster)
	if err != nil {
		return nil, err
	}
	revoked, err := api.Revoke(ctx, func(grant Credential) bool { return grant.ID == idOrUser || grant.User == idOrUser })
	if err == nil && len(revoked) == 0 {
		err = fmt.Errorf("no kubeconfig with rights has the ID or the user %q; `slipway access` lists them", idOrUser)
	}
	return revoked, err
}
