package operations

import (
	"fmt"
	"os"
	"strings"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint"
)

// checkVariables names, all at once, those that a backup's settings need and that are not set. What the stack had from the
// environment is in no backup.
func checkVariables(settings kit.Settings, secretsProvider string) error {
	config, err := settings.Texts()
	if err != nil {
		return err
	}
	var unset []string
	need := func(stated, variable string) {
		if stated == "" && os.Getenv(variable) == "" {
			unset = append(unset, variable)
		}
	}
	need(config[spec.ServerField], spec.ServerVariable)
	need(config[spec.UserField], spec.UserVariable)
	need(config[spec.PasswordField], spec.PasswordVariable)
	cluster := spec.Inspect([]byte(config[kit.ClusterKey])).Cluster
	unset = append(unset, endpoint.Of(cluster.Endpoint).UnsetVariables()...)
	if cluster.UsesAWS() {
		region, _ := connection.AWSRegion("", connection.KeysIn(config))
		need(region, "AWS_REGION")
	}
	if lacksPassphrase(secretsProvider) {
		unset = append(unset, passphraseVariable+" (a new one will do)")
	}
	if len(unset) > 0 {
		return fmt.Errorf("the backup does not hold what came from the environment; set %s, and run this again", strings.Join(unset, ", "))
	}
	return nil
}

const passphraseVariable = "PULUMI_CONFIG_PASSPHRASE"

// lacksPassphrase is false where the backend is not known. Pulumi then says what it needs.
func lacksPassphrase(secretsProvider string) bool {
	backend := os.Getenv("PULUMI_BACKEND_URL")
	isDefault := secretsProvider == "" || secretsProvider == "default"
	usesOne := secretsProvider == "passphrase" || isDefault && backend != "" && !strings.HasPrefix(backend, "http")
	_, isSet := os.LookupEnv(passphraseVariable)
	return usesOne && !isSet && os.Getenv(passphraseVariable+"_FILE") == ""
}
