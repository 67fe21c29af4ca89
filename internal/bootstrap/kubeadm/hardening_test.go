package kubeadm

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
)

func hardened(t *testing.T, settings spec.ControlPlane) component {
	t.Helper()
	_, shared := parseInit(t, spectest.Cluster(t, func(c *spec.Cluster) { c.ControlPlane = settings }))
	return shared.APIServer.component
}

func TestTheFlagsOfAuditAndOIDC(t *testing.T) {
	const (
		issuer = "https://login.example.test"
		log    = "audit-policy-file=/etc/kubernetes/pki/audit-policy.yaml audit-log-path=/var/log/kubernetes/audit/audit.log "
		login  = "oidc-issuer-url=" + issuer + " oidc-client-id=k8s "
	)
	for want, settings := range map[string]spec.ControlPlane{
		"": {},
		log + "audit-log-maxage=30 audit-log-maxbackup=10 audit-log-maxsize=100": {Audit: &spec.Audit{}},
		log + "audit-log-maxage=1 audit-log-maxbackup=2 audit-log-maxsize=1024": {
			Audit: &spec.Audit{MaxAge: 1, MaxBackups: 2, MaxSize: spec.GiB},
		},
		login + "oidc-username-claim=sub oidc-username-prefix=oidc:": {OIDC: &spec.OIDC{Issuer: issuer, ClientID: "k8s"}},
		login + "oidc-username-claim=email oidc-username-prefix=corp: oidc-groups-claim=teams oidc-groups-prefix=corp: oidc-ca-file=/etc/kubernetes/pki/oidc-ca.crt": {
			OIDC: &spec.OIDC{
				Issuer: issuer, ClientID: "k8s", UsernameClaim: "email", GroupsClaim: "teams", Prefix: "corp:", CA: spectest.Authority(t),
			},
		},
	} {
		var got []string
		for _, a := range started(t, spectest.Cluster(t, func(c *spec.Cluster) { c.ControlPlane = settings }))[apiServerProgram] {
			if strings.HasPrefix(a.Name, "audit-") || strings.HasPrefix(a.Name, "oidc-") {
				got = append(got, a.Name+"="+a.Value)
			}
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
		}
	}
}

func TestOIDCSettingsStayText(t *testing.T) {
	for _, text := range spectest.Awkward {
		cluster := spectest.Cluster(t)
		cluster.ControlPlane.OIDC = &spec.OIDC{Issuer: text, ClientID: text, UsernameClaim: text, GroupsClaim: text, Prefix: text}
		got := slices.DeleteFunc(expanded(started(t, cluster)[apiServerProgram]), func(a argument) bool {
			return !strings.HasPrefix(a.Name, "oidc-")
		})
		if len(got) != 6 || slices.ContainsFunc(got, func(a argument) bool { return a.Value != text }) {
			t.Errorf("%q came back as %q", text, got)
		}
	}
}

// A pod cannot mount two volumes at one path.
func TestTheAuditLogsDirectoryIsMountedOnceAndWritable(t *testing.T) {
	const directory = "/var/log/kubernetes/audit"
	got := hardened(t, spec.ControlPlane{
		Audit: &spec.Audit{}, APIServer: spec.Component{Mounts: []spec.Mount{{Path: "/etc/hook"}, {Path: directory}}},
	}).ExtraVolumes
	if len(got) != 2 || got[0].MountPath != directory || got[0].ReadOnly || got[1].MountPath != "/etc/hook" || got[0].Name == got[1].Name {
		t.Errorf("got %+v", got)
	}
}

func TestTheDefaultAuditPolicy(t *testing.T) {
	policy, err := AuditPolicy(spec.Audit{})
	must.Succeed(t, err)
	golden.Check(t, "audit-policy.yaml", policy)
}

func TestAStatedAuditPolicyReplacesTheDefaultWholeAndStaysText(t *testing.T) {
	type rule struct {
		Level string   `json:"level"`
		Users []string `json:"users"`
	}
	type policy struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Rules      []rule `json:"rules"`
	}
	want := policy{"audit.k8s.io/v1", "Policy", []rule{{"None", append([]string{"no", "1.10"}, spectest.Awkward...)}}}
	text, err := AuditPolicy(spec.Audit{Policy: spec.Values{"rules": want.Rules}})
	must.Succeed(t, err)
	var got policy
	if err := yaml.UnmarshalStrict(text, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%v in\n%s", err, text)
	}
}
