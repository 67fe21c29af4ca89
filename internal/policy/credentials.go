package policy

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/wire"
)

type credentials struct {
	AllowCloudProvider bool `json:"allowCloudProvider"`
	AllowCSI           bool `json:"allowCsi"`
	// AllowSecrets is for those of add-ons and of the user's program.
	AllowSecrets bool `json:"allowSecrets"`
}

var noVCenterCredentials = rule[credentials]{
	name:        "no-vcenter-credentials-in-cluster",
	description: "The cluster must not hold a vCenter account, unless that is allowed.",
	cluster: func(o credentials, c spec.Cluster, found *spec.Problems) {
		if c.CloudProvider.Mode == spec.CloudInCluster && !o.AllowCloudProvider {
			found.Add("cloudProvider.mode", "is inCluster, which keeps an account in a Secret", "use external or none, or set this rule's allowCloudProvider")
		}
		if c.CSI != nil && !o.AllowCSI {
			found.Add("csi", "keeps an account in a Secret", "remove it, or set this rule's allowCsi")
		}
	},
	resource: credentials.secrets,
}

func (o credentials) secrets(r subject, found *spec.Problems) error {
	check := func(field string, secret wire.Secret) {
		if key := r.accountKey(secret); key != "" {
			found.Add(field, "holds a vCenter account under the key "+key, "remove it, or set this rule's allowSecrets")
		}
	}
	switch {
	case o.AllowSecrets:
	case r.Type == wire.FoundationType:
		foundation, err := inputsOf[wire.FoundationInputs](r)
		for _, secret := range foundation.Secrets {
			check("addons."+secret.Addon+".manifest", secret.Secret)
		}
		return err
	case r.Type == secretType || r.Type == secretPatchType:
		secret, err := inputsOf[struct {
			wire.Secret
			Metadata struct{ Labels map[string]string }
		}](r)
		// The controller's and the driver's were judged by their settings, which also tell whose cluster they are in.
		if !r.isSlipways() || secret.Metadata.Labels["app.kubernetes.io/part-of"] != "slipway" {
			check("data", secret.Secret)
		}
		return err
	}
	return nil
}

var (
	// vCenterSection opens an account in the INI and the YAML files of the cloud controller and the CSI driver.
	vCenterSection = regexp.MustCompile(`(?im)^\s*(?:\[VirtualCenter\b|vcenter:)`)
	passwordLine   = regexp.MustCompile(`(?im)^\s*password\s*[=:]`)
)

// accountKey is the first key that holds vCenter's own password, or any in a form that those two programs read.
func (s stack) accountKey(secret wire.Secret) string {
	values := map[string]string{}
	maps.Copy(values, secret.Data)
	maps.Copy(values, secret.StringData)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		server, isPassword := strings.CutSuffix(key, ".password")
		if _, hasUser := values[server+".username"]; isPassword && hasUser && s.isVCenter(server) {
			return key
		}
		if slices.ContainsFunc(layersOf(values[key], deepest), func(text string) bool {
			return s.hasPassword(text) || vCenterSection.MatchString(text) && passwordLine.MatchString(text)
		}) {
			return key
		}
	}
	return ""
}

func (s stack) isVCenter(host string) bool {
	server, err := spec.ParseServer(s.server)
	return err == nil && strings.EqualFold(spec.HostOf(server), host)
}
