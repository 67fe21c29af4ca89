package kubeadm

import (
	"errors"

	"sigs.k8s.io/yaml"
)

// SecretsKeyIn reverses Encryption.
func SecretsKeyIn(file []byte) ([]byte, error) {
	var config encryptionConfiguration
	// The decoder's error could quote the key.
	if yaml.Unmarshal(file, &config) == nil && len(config.Resources) == 1 && len(config.Resources[0].Providers) == 1 {
		if keys := config.Resources[0].Providers[0].Secretbox.Keys; len(keys) == 1 && len(keys[0].Secret) == 32 {
			return keys[0].Secret, nil
		}
	}
	return nil, errors.New(EncryptionFile + " is not as Slipway wrote it")
}
