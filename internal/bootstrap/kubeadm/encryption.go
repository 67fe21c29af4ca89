package kubeadm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

type encryptionConfiguration struct {
	metav1.TypeMeta
	Resources []encryptedResources `json:"resources"`
}

type encryptedResources struct {
	Resources []string             `json:"resources"`
	Providers []encryptionProvider `json:"providers"`
}

type encryptionProvider struct {
	Secretbox struct {
		Keys []encryptionKey `json:"keys"`
	} `json:"secretbox"`
}

type encryptionKey struct {
	Name   string `json:"name"`
	Secret []byte `json:"secret"`
}

// Encryption renders the API server's configuration for encrypting Secrets in etcd. Unlike aesgcm,
// secretbox needs no rotation after a number of writes.
func Encryption(key []byte) ([]byte, error) {
	var provider encryptionProvider
	provider.Secretbox.Keys = []encryptionKey{{Name: "slipway-1", Secret: key}}
	return yaml.Marshal(encryptionConfiguration{
		TypeMeta:  metav1.TypeMeta{APIVersion: "apiserver.config.k8s.io/v1", Kind: "EncryptionConfiguration"},
		Resources: []encryptedResources{{Resources: []string{"secrets"}, Providers: []encryptionProvider{provider}}},
	})
}
