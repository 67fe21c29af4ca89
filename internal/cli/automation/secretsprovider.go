package automation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// The kinds of secrets provider that a stack file can state, as state names them.
const (
	passphraseProvider = "passphrase"
	cloudProvider      = "cloud"
)

// CheckSecretsProvider fails for a name that Pulumi would refuse.
func CheckSecretsProvider(provider string) error {
	scheme, _, isURL := strings.Cut(provider, "://")
	isKey := isURL && slices.Contains([]string{"awskms", "azurekeyvault", "gcpkms", "hashivault"}, scheme)
	if provider == "default" || provider == passphraseProvider || isKey {
		return nil
	}
	return fmt.Errorf("%q is no secrets provider; use default, passphrase, "+
		"or a key's URL that starts with awskms://, azurekeyvault://, gcpkms:// or hashivault://", provider)
}

// secretsProviderOf is empty if the file leaves the choice to the backend. Told nothing, `pulumi stack init` would
// put the backend's default in the place of the file's provider, key and salt.
func secretsProviderOf(file *workspace.ProjectStack) string {
	switch {
	case file.SecretsProvider != "" && file.SecretsProvider != "default":
		return file.SecretsProvider
	case file.EncryptionSalt != "":
		return passphraseProvider
	}
	return ""
}

// checkSameSecretsProvider refuses a file with which an update would encrypt the state, and so the cluster's keys, anew
// for another provider. A file that states none gets the state's.
func checkSameSecretsProvider(file *workspace.ProjectStack, state apitype.DeploymentV3) error {
	stated, stored := secretsProviderOf(file), state.SecretsProviders
	if stated == "" || stored == nil || len(state.Resources) == 0 {
		return nil
	}
	var key struct{ URL, EncryptedKey string }
	// Only a cloud provider has these.
	_ = json.Unmarshal(stored.State, &key)
	have := stored.Type
	if have == cloudProvider {
		have = key.URL
	}
	// Another spelling of a URL opens the same key.
	if stated == have || key.EncryptedKey != "" && key.EncryptedKey == file.EncryptedKey {
		return nil
	}
	return fmt.Errorf("the stack's file names the secrets provider %s, and its state is encrypted with %s; "+
		"put the file's secretsprovider, encryptedkey and encryptionsalt back as they were, "+
		"and change providers with `pulumi stack change-secrets-provider`", stated, have)
}
