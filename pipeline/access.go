package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// LongestAccess bounds a certificate's life, since Kubernetes cannot revoke one.
const LongestAccess = 30 * 24 * time.Hour

// Access is whom a kubeconfig is for.
type Access struct {
	User, Group string
	Life        time.Duration
}

// Check refuses what no role binding could take back.
func (a Access) Check() error {
	switch {
	case a.User == "" || a.Group == "":
		return errors.New("name a user and a group; the group kubeadm:cluster-admins has every right")
	case strings.HasPrefix(a.User, "system:") || strings.HasPrefix(a.Group, "system:"):
		return errors.New("names that start with system: are Kubernetes' own; for an administrator use the group kubeadm:cluster-admins")
	case a.Life < time.Minute || a.Life > LongestAccess:
		return fmt.Errorf("a life of %s is out of range; use 1m to %.0fh", a.Life, LongestAccess.Hours())
	}
	return nil
}

// Kubeconfig returns one with a new client certificate.
func (s *Stack) Kubeconfig(ctx context.Context, access Access) ([]byte, error) {
	if err := access.Check(); err != nil {
		return nil, err
	}
	stated, err := s.outputs(ctx)
	if err != nil {
		return nil, err
	}
	cluster, _, _, err := s.own(ctx, "")
	if err != nil {
		return nil, err
	}
	user, err := cluster.Identity.Kubernetes.IssueClient(access.User, access.Group, time.Now(), access.Life)
	if err != nil {
		return nil, err
	}
	return cluster.Identity.Kubeconfig(cluster.Name, stated.Endpoint, user)
}
