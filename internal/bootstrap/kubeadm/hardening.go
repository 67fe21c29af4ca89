package kubeadm

import (
	"cmp"
	"maps"
	"path"
	"strconv"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// Both files lie among the keys, which kubeadm mounts into the API server.
const (
	AuditPolicyFile   = PKIDirectory + "/audit-policy.yaml"
	OIDCAuthorityFile = PKIDirectory + "/oidc-ca.crt"

	auditLog = "/var/log/kubernetes/audit/audit.log"
)

// defaultAuditPolicy leaves out the heartbeats, which would drown the rest. Metadata has no Secret's content.
var defaultAuditPolicy = spec.Values{
	"omitStages": []string{"RequestReceived"},
	"rules": []spec.Values{
		{"level": "None", "nonResourceURLs": []string{"/healthz*", "/livez*", "/readyz*", "/version", base.WithdrawnPath + "*"}},
		{
			"level": "None", "verbs": []string{"get", "update"},
			"resources": []spec.Values{{"group": "coordination.k8s.io", "resources": []string{"leases"}}},
		},
		{"level": "Metadata"},
	},
}

// AuditPolicy renders AuditPolicyFile.
func AuditPolicy(audit spec.Audit) ([]byte, error) {
	policy := spec.Values{"apiVersion": "audit.k8s.io/v1", "kind": "Policy"}
	if len(audit.Policy) == 0 {
		maps.Copy(policy, defaultAuditPolicy)
	}
	maps.Copy(policy, audit.Policy)
	return yaml.Marshal(policy)
}

// apiServerOf adds Slipway's own flags and mounts to the user's.
func apiServerOf(cluster spec.Cluster) component {
	settings, arguments := cluster.ControlPlane.APIServer, apiServerArguments(cluster)
	if audit := cluster.ControlPlane.Audit; audit != nil {
		arguments = append(arguments,
			argument{"audit-policy-file", AuditPolicyFile},
			argument{"audit-log-path", auditLog},
			argument{"audit-log-maxage", strconv.Itoa(cmp.Or(audit.MaxAge, 30))},
			argument{"audit-log-maxbackup", strconv.Itoa(cmp.Or(audit.MaxBackups, 10))},
			argument{"audit-log-maxsize", strconv.Itoa(cmp.Or(audit.MaxSize.MiB(), 100))})
		mounts := []spec.Mount{{Path: path.Dir(auditLog), Writable: true}}
		for _, mount := range settings.Mounts {
			if mount.Path != mounts[0].Path {
				mounts = append(mounts, mount)
			}
		}
		settings.Mounts = mounts
	}
	if oidc := cluster.ControlPlane.OIDC; oidc != nil {
		arguments = append(arguments,
			argument{"oidc-issuer-url", oidc.Issuer},
			argument{"oidc-client-id", oidc.ClientID},
			argument{"oidc-username-claim", cmp.Or(oidc.UsernameClaim, "sub")},
			argument{"oidc-username-prefix", oidc.Prefix})
		if oidc.GroupsClaim != "" {
			arguments = append(arguments, argument{"oidc-groups-claim", oidc.GroupsClaim}, argument{"oidc-groups-prefix", oidc.Prefix})
		}
		if oidc.CA != "" {
			arguments = append(arguments, argument{"oidc-ca-file", OIDCAuthorityFile})
		}
	}
	return componentOf(cluster, apiServerProgram, settings, arguments...)
}
