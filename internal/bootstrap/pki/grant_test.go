package pki_test

import (
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestAKubeconfigHasOnlyTheNameOfItsGrant(t *testing.T) {
	now := time.Now()
	id, err := pki.NewIdentity(now)
	must.Succeed(t, err)
	stack, person := pki.NewGrant(pki.StackUser, now, time.Hour), pki.NewGrant("ann", now, time.Hour)
	person.Role, person.Group = "", "viewers"
	for _, grant := range []pki.Grant{stack, person} {
		kubeconfig, err := id.Issue("prod", "https://prod.example.test:6443", grant, now)
		must.Succeed(t, err)
		config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		must.Succeed(t, err)
		user, err := pki.Pair{Certificate: string(config.CertData), Key: string(config.KeyData)}.TLS()
		must.Succeed(t, err)
		if user.Leaf.Subject.String() != "CN="+grant.Subject() || !user.Leaf.NotAfter.Equal(grant.Expires) {
			t.Errorf("it is for %s until %s, want %v", user.Leaf.Subject, user.Leaf.NotAfter, grant)
		}
		if acts := config.Impersonate.UserName == "ann" && config.Impersonate.Groups[0] == "viewers"; acts != (grant == person) {
			t.Errorf("%v acts as %v", grant, config.Impersonate)
		}
		if read, ok := pki.StackGrant(string(kubeconfig)); ok != (grant == stack) || ok && read != stack {
			t.Errorf("%v is read as %v", grant, read)
		}
	}
}
