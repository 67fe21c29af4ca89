package spectest

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
)

// Canary is in every secret setting of Canaries, but for a thumbprint, which has HexCanary.
const (
	Canary    = "canary"
	HexCanary = "ca11a12e"
)

// Recipient is an age public key.
const Recipient = "age1xzttaa3ev99lw3nn2yauarr83wg503vjmgq0z0frkqpm85mun4cstn2jw3"

// Canaries are valid clusters that between them state every secret setting. A test of package spec holds them to that.
func Canaries(t testing.TB) map[string]spec.Cluster {
	t.Helper()
	const (
		repository = "https://canary:canary@canary.example.test/canary"
		kubeconfig = `{current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}], clusters: [{name: c, cluster: {server: "https://other.example.test"}}], ` +
			`users: [{name: c, user: {token: canary}}]}`
		manifest = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {a: canary}, labels: {a: canary}}, data: {a: canary}}`
	)
	authority, values := Canary+"\n"+Authority(t), spec.Values{"key": Canary}
	account := spec.Account{User: "canary@vsphere.local", Password: Canary}
	program := spec.Program{Args: map[string]spec.Text{"vmodule": Canary}}
	extras := spec.Extras{
		Files:              []spec.File{{Path: "/etc/a", Content: Canary}},
		PreKubeadmCommands: []spec.Text{Canary}, PostKubeadmCommands: []spec.Text{Canary}, Kubelet: program,
	}
	return map[string]spec.Cluster{
		"its own control plane": Cluster(t, Pool("general", func(p *spec.WorkerPool) { p.Extras = extras }), func(c *spec.Cluster) {
			c.VCenter.CA, c.Extras = spec.Text(authority), extras
			c.Image = spec.Image{OVA: "https://canary.example.test/node.ova?signature=canary"}
			c.Proxy = &spec.Proxy{HTTP: "http://a:canary@canary.example.test", HTTPS: "http://b:canary@canary.example.test"}
			c.Registries = map[string]spec.Registry{"docker.io": {Mirror: "https://canary.example.test", Username: Canary, Password: Canary, CA: authority}}
			c.Endpoint = spec.Endpoint{Type: spec.EndpointF5, Host: c.Endpoint.Host, F5: &spec.F5{
				Server: "canary.example.test", User: Canary, Password: Canary, LoginProvider: Canary, CA: spec.Text(authority),
			}}
			c.ControlPlane.APIServer.Program = program
			c.ControlPlane.Audit = &spec.Audit{Policy: spec.Values{"rules": []any{map[string]any{"level": "None", "users": []any{Canary}}}}}
			c.ControlPlane.OIDC = &spec.OIDC{
				Issuer: "https://canary.example.test", ClientID: Canary, UsernameClaim: Canary, GroupsClaim: Canary, Prefix: "canary:", CA: authority,
			}
			c.CNI = spec.CNI{Type: spec.CNIFlannel, Flannel: &spec.Preset{Repository: repository, Values: values}}
			c.Addons = map[string]spec.Addon{"a": {Manifest: manifest}, "b": {Chart: &spec.Chart{Name: Canary, Repository: repository, Values: values}}}
			c.CloudProvider = spec.CloudProvider{Mode: spec.CloudExternal, Account: account, Management: &spec.Management{Kubeconfig: kubeconfig}}
			c.CSI = &spec.CSI{Account: account}
			c.Backups = &spec.Backups{URL: "s3://backups?region=eu-west-1", Recipients: []string{Recipient}, AccessKey: Canary, SecretKey: Canary}
			c.IAM = &spec.IAM{Bucket: "issuer", Roles: map[string]spec.IAMRole{"a": {
				ServiceAccounts: []string{"a/a"}, Policy: spec.Values{"Version": "2012-10-17", "Statement": []any{map[string]any{"Action": Canary}}},
			}}}
		}),
		"an external one": Cluster(t, func(c *spec.Cluster) {
			*c = spec.Cluster{
				Name: c.Name, KubernetesVersion: c.KubernetesVersion, Placement: c.Placement, Image: c.Image, Network: c.Network, WorkerPools: c.WorkerPools,
				VCenter:      spec.Trust{Thumbprint: strings.Repeat(HexCanary, 8)},
				Endpoint:     spec.Endpoint{Type: spec.EndpointDisabled},
				ControlPlane: spec.ControlPlane{External: &spec.External{Kubeconfig: kubeconfig}},
				CNI:          spec.CNI{Type: spec.CNIChart, Chart: &spec.Chart{Name: repository + ".tgz", Values: values}},
			}
		}),
	}
}
