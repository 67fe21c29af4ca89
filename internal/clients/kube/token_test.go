package kube

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"

	"github.com/slipway/slipway/internal/testutil/must"
)

const tokenLife = 15 * time.Minute

func mint(t *testing.T, c *Client, node string) string {
	t.Helper()
	token, err := c.CreateToken(t.Context(), node, tokenLife)
	must.Succeed(t, err)
	if !bootstraputil.IsValidBootstrapToken(token) {
		t.Fatalf("%q is not a bootstrap token", token)
	}
	return token
}

func storedSecrets(t *testing.T, c *Client) []corev1.Secret {
	t.Helper()
	secrets, err := c.api.CoreV1().Secrets(metav1.NamespaceSystem).List(t.Context(), metav1.ListOptions{})
	must.Succeed(t, err)
	return secrets.Items
}

// A node that waited in a queue may hold its token already, and must still get the whole time.
func TestATokenIsExtendedAndNotReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := newClient()
		token := mint(t, c, nodeName)
		time.Sleep(tokenLife - time.Minute)
		if again := mint(t, c, nodeName); again != token {
			t.Error("the token was replaced")
		}

		id, secret, _ := strings.Cut(token, ".")
		stored := storedSecrets(t, c)
		if len(stored) != 1 || stored[0].Name != "bootstrap-token-"+id || stored[0].Type != corev1.SecretTypeBootstrapToken {
			t.Fatalf("stored %v", stored)
		}
		for key, want := range map[string]string{
			"token-id": id, "token-secret": secret, "expiration": time.Now().Add(tokenLife).UTC().Format(time.RFC3339),
			"usage-bootstrap-authentication": "true", "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
		} {
			if got := string(stored[0].Data[key]); got != want {
				t.Errorf("%s is %q, want %q", key, got, want)
			}
		}
	})
}

func TestALaterRunRevokesOneNodesTokenForGood(t *testing.T) {
	c, api := newClient()
	revoked, kept := mint(t, c, nodeName), mint(t, c, "another")
	for range 2 {
		must.Succeed(t, (&Client{api: api}).RevokeToken(t.Context(), nodeName))
	}
	if stored := storedSecrets(t, c); len(stored) != 1 || !strings.HasSuffix(kept, string(stored[0].Data["token-secret"])) {
		t.Errorf("left %v, want the other node's token", stored)
	}
	if mint(t, c, nodeName) == revoked {
		t.Error("the revoked token came back")
	}
}

func TestTheInitTokenCanBeRevokedByItsName(t *testing.T) {
	token, err := new(Client).InitToken(nodeName)
	must.Succeed(t, err)
	id, _, _ := strings.Cut(token, ".")
	c, _ := newClient(&corev1.Secret{ObjectMeta: inSystem("bootstrap-token-" + id)})
	must.Succeed(t, c.RevokeToken(t.Context(), nodeName))
	if left := storedSecrets(t, c); len(left) > 0 || !bootstraputil.IsValidBootstrapToken(token) {
		t.Errorf("the token %s left %v", token, left)
	}
}
