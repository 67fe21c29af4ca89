package policy_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/policyx"

	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/policy/policytest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

const (
	vmType        = "vsphere:index/virtualMachine:VirtualMachine"
	pluginType    = "pulumi:providers:vsphere"
	ingressType   = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule"
	groupRuleType = "aws:ec2/securityGroupRule:SecurityGroupRule"
	groupType     = "aws:ec2/securityGroup:SecurityGroup"
	secretType    = "kubernetes:core/v1:Secret"

	password   = "it's-Blue7"
	token      = "q7w8e9.0123456789abcdef"
	privateKey = "-----BEGIN EC PRIVATE KEY-----\nTm90QUtleQ==\n-----END EC PRIVATE KEY-----\n"
)

type res = policyx.AnalyzerResource

func production(t *testing.T) policyx.PolicyPack {
	t.Helper()
	for _, variable := range []string{spec.ServerVariable, spec.PasswordVariable, spec.InsecureVariable} {
		t.Setenv(variable, "")
	}
	pack, err := policytest.Pack(t, "prod", map[string]string{spec.ServerField: "https://vc.example.test/ui", "vsphere:password": password})
	must.Succeed(t, err)
	return pack
}

// declared is a resource of the user's program, with inputs in JSON. All are secret, which must hide nothing.
func declared(t *testing.T, kind, inputs string, args ...any) res {
	t.Helper()
	var fields map[string]any
	must.Succeed(t, json.Unmarshal(fmt.Appendf(nil, inputs, args...), &fields))
	r := res{Type: kind, Name: "one", URN: "urn:pulumi:prod::slipway::" + kind + "::one"}
	for key, value := range resource.FromResourcePropertyMap(resource.NewPropertyMapFromMap(fields)).All {
		r.Properties = r.Properties.Set(key, value.WithSecret(true))
	}
	return r
}

// ours puts a resource under one of the components.
func ours(r res) res {
	r.URN = "urn:pulumi:prod::slipway::" + wire.FoundationType + "$" + r.Type + "::" + r.Name
	return r
}

func unknown(r res, key string) res {
	r.Properties = r.Properties.Set(key, property.New(property.Computed))
	return r
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	must.Succeed(t, err)
	return string(data)
}

// machinePlan has a cluster that need not be valid.
func machinePlan(t *testing.T, edits ...func(*spec.Cluster)) res {
	t.Helper()
	c := spectest.Cluster(t)
	for _, edit := range edits {
		edit(&c)
	}
	return unknown(ours(declared(t, wire.MachinePlanType, `{"cluster": %s}`, asJSON(t, c))), "identity")
}

func clusterIdentity(t *testing.T, protected bool) res {
	r := ours(declared(t, wire.IdentityType, `{}`))
	r.Options.Protect = protected
	return r
}

func general(edit func(*spec.WorkerPool)) func(*spec.Cluster) { return spectest.Pool("general", edit) }

func replicas(n int) func(*spec.Cluster) {
	return func(c *spec.Cluster) { c.ControlPlane.Replicas = &n }
}

func hosted(c *spec.Cluster) { c.ControlPlane = spec.ControlPlane{External: &spec.External{}} }

func noRule(c *spec.Cluster) { c.ControlPlane.AntiAffinity = new(false) }

func from(cidrs ...string) []spec.IngressRule {
	var rule spec.IngressRule
	for _, cidr := range cidrs {
		rule.CIDRs = append(rule.CIDRs, netip.MustParsePrefix(cidr))
	}
	return []spec.IngressRule{rule}
}

func behind(external spec.LoadBalancer) func(*spec.Cluster) {
	return func(c *spec.Cluster) {
		c.Endpoint = spec.Endpoint{Type: spec.EndpointAWS, AWS: &spec.AWS{External: &external, Tags: map[string]string{"team": "platform"}}}
	}
}

// booted is a VM with the first-boot data that Slipway renders, and one more file.
func booted(t *testing.T, format spec.Format, content string) res {
	t.Helper()
	keys, err := firstboot.Machine{
		Name: "prod-cp-0-g1", Network: spec.Network{DHCP: true}, Delivery: spec.DeliverySealed, Image: spec.Image{Format: format},
		Additions: firstboot.Additions{Files: []firstboot.File{{Path: "/etc/added", Content: []byte(content)}}},
	}.Guestinfo()
	must.Succeed(t, err)
	return ours(declared(t, vmType, `{"extraConfig": %s}`, asJSON(t, keys)))
}

func withUserdata(t *testing.T, text string) res {
	return declared(t, vmType, `{"extraConfig": {"guestinfo.userdata": %s}}`, asJSON(t, text))
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// wrapped is text as `gzip | base64` prints it, indented as in YAML.
func wrapped(t *testing.T, text string) (lines string) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := zipper.Write([]byte(text))
	must.Succeed(t, errors.Join(err, zipper.Close()))
	rest := encoded(packed.String())
	for ; len(rest) > 76; rest = rest[76:] {
		lines += "  " + rest[:76] + "\n"
	}
	return lines + "  " + rest + "\n"
}
