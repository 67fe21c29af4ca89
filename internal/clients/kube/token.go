package kube

import (
	"context"
	"crypto/sha256"
	"math/big"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"
)

const joinGroup = "system:bootstrappers:kubeadm:default-node-token"

// tokenID is a token's public half. It derives from the node's name, so that a later run can revoke a token that a killed run created.
func tokenID(node string) string {
	sum := sha256.Sum256([]byte(node))
	id := new(big.Int).SetBytes(sum[:]).Text(36)
	return id[len(id)-bootstrapapi.BootstrapTokenIDBytes:]
}

func newTokenSecret() (string, error) {
	token, err := bootstraputil.GenerateBootstrapToken()
	if err != nil {
		return "", err
	}
	return token[bootstrapapi.BootstrapTokenIDBytes+1:], nil
}

// InitToken makes the token that kubeadm init itself stores.
func (c *Client) InitToken(node string) (string, error) {
	secret, err := newTokenSecret()
	return bootstraputil.TokenFromIDAndSecret(tokenID(node), secret), err
}

// CreateToken returns a bootstrap token for one node. If the node already has one, its life is extended.
func (c *Client) CreateToken(ctx context.Context, node string, life time.Duration) (token string, err error) {
	id := tokenID(node)
	secrets := c.api.CoreV1().Secrets(metav1.NamespaceSystem)
	err = retry(ctx, "minting a join token", func(ctx context.Context) error {
		stored, err := secrets.Get(ctx, bootstraputil.BootstrapTokenSecretName(id), metav1.GetOptions{})
		expiry := []byte(time.Now().Add(life).UTC().Format(time.RFC3339))
		switch {
		case err == nil:
			stored.Data[bootstrapapi.BootstrapTokenExpirationKey] = expiry
			stored, err = secrets.Update(ctx, stored, metav1.UpdateOptions{})
		case apierrors.IsNotFound(err):
			var secret string
			secret, err = newTokenSecret()
			if err == nil {
				stored, err = secrets.Create(ctx, tokenObject(node, secret, expiry), metav1.CreateOptions{})
			}
		}
		if err == nil {
			token = bootstraputil.TokenFromIDAndSecret(id, string(stored.Data[bootstrapapi.BootstrapTokenSecretKey]))
		}
		return err
	})
	return token, err
}

func tokenObject(node, secret string, expiry []byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: bootstraputil.BootstrapTokenSecretName(tokenID(node))},
		Type:       bootstrapapi.SecretTypeBootstrapToken,
		Data: map[string][]byte{
			bootstrapapi.BootstrapTokenIDKey:               []byte(tokenID(node)),
			bootstrapapi.BootstrapTokenSecretKey:           []byte(secret),
			bootstrapapi.BootstrapTokenExpirationKey:       expiry,
			bootstrapapi.BootstrapTokenDescriptionKey:      []byte("Joins " + node),
			bootstrapapi.BootstrapTokenUsageAuthentication: []byte("true"),
			bootstrapapi.BootstrapTokenExtraGroupsKey:      []byte(joinGroup),
		},
	}
}

// RevokeToken succeeds when the node has no token.
func (c *Client) RevokeToken(ctx context.Context, node string) error {
	return retry(ctx, "revoking the join token", func(ctx context.Context) error {
		name := bootstraputil.BootstrapTokenSecretName(tokenID(node))
		return ignoreNotFound(c.api.CoreV1().Secrets(metav1.NamespaceSystem).Delete(ctx, name, metav1.DeleteOptions{}))
	})
}
