package policy_test

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/firstboot"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/policy/policytest"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/internal/testutil/must"
)

// verdict is what a rule says of a resource. With no text, the resource passes.
type verdict struct {
	name     string
	resource res
	options  string
	want     string
}

func availabilityVerdicts(t *testing.T) map[string][]verdict {
	return map[string][]verdict{
		"control-plane-replicas": {
			{"three", machinePlan(t), "", ""},
			{"hosted", machinePlan(t, hosted), "", ""},
			{"one", machinePlan(t, replicas(1)), "", "controlPlane.replicas: is 1; use 3"},
			{"four", machinePlan(t, replicas(4)), "", "controlPlane.replicas: is 4"},
		},
		"control-plane-spread": {
			{"a rule", machinePlan(t), "", ""},
			{"hosted", machinePlan(t, hosted), "", ""},
			{"a rack each", machinePlan(t, noRule, spectest.Racks), "", ""},
			{"no rule", machinePlan(t, noRule), "", "controlPlane.antiAffinity: is false"},
			{"five in three racks", machinePlan(t, noRule, spectest.Racks, replicas(5)), "", "controlPlane.antiAffinity"},
			{"a standalone host", machinePlan(t, func(c *spec.Cluster) { c.Placement = spec.Placement{Datastore: "ds1"} }), "", "placement.cluster: is not set"},
		},
		"deletion-protection": {
			{"protected", clusterIdentity(t, true), "", ""},
			{"unprotected", clusterIdentity(t, false), "", "deletionProtection: is not true"},
		},
	}
}

func accessVerdicts(t *testing.T) map[string][]verdict {
	open := func(cidrs ...string) res { return machinePlan(t, behind(spec.LoadBalancer{Ingress: from(cidrs...)})) }
	listening := func(pool string, port int) res {
		return machinePlan(t, behind(spec.LoadBalancer{Listeners: []spec.Listener{{Port: 443, Pool: pool, TargetPort: port, Ingress: from("0.0.0.0/0")}}}))
	}
	tcp := func(port int) res {
		return declared(t, ingressType, `{"ipProtocol": "tcp", "fromPort": %d, "toPort": %[1]d, "cidrIpv4": "0.0.0.0/0"}`, port)
	}
	const (
		everything = `{"type": %q, "protocol": "-1", "fromPort": 0, "toPort": 0, "ipv6CidrBlocks": ["::/0"]}`
		inline     = `{%q: [{"protocol": "tcp", "fromPort": 1024, "toPort": 65535, "cidrBlocks": ["10.0.0.0/8", "0.0.0.0/0"]}]}`
		unchecked  = `{"allowUncheckedPlugin": true}`
	)
	pinned := ours(declared(t, wire.ProviderType, `{"vcenter": {"insecure": true, "trust": {"thumbprint": "AB"}}}`))
	plugin := declared(t, pluginType, `{"allowUnverifiedSsl": true}`)
	return map[string][]verdict{
		"api-not-public": {
			{"a virtual address", machinePlan(t), "", ""},
			{"an office", open("203.0.113.0/24"), "", ""},
			{"a private range", open("10.0.0.0/8"), `{"widestPrefix": 16}`, ""},
			{"a public ingress controller", listening("general", 30443), "", ""},
			{"another port", tcp(443), "", ""},
			{"a range that is not known yet", unknown(tcp(6443), "cidrIpv4"), "", ""},
			{"egress", declared(t, groupRuleType, everything, "egress"), "", ""},
			{"inline egress", declared(t, groupType, inline, "egress"), "", ""},
			{"the world", open("0.0.0.0/0"), "", "endpoint.aws.external.ingress[0].cidrs: admits 0.0.0.0/0"},
			{"two halves", open("0.0.0.0/1", "128.0.0.0/1"), "", "admits 128.0.0.0/1"},
			{"a stricter limit", open("203.0.113.0/24"), `{"widestPrefix": 28}`, "none wider than /28"},
			{"a second port for the API", listening("cp", 6443), "", "external.listeners[0].ingress[0].cidrs"},
			{"a rule", tcp(6443), "", "admits 0.0.0.0/0"},
			{"a rule for a port that was named", tcp(443), `{"extraPorts": [443]}`, "admits 0.0.0.0/0"},
			{"every protocol", declared(t, groupRuleType, everything, "ingress"), "", "admits ::/0"},
			{"inline ingress", declared(t, groupType, inline, "ingress"), "", "admits 0.0.0.0/0"},
		},
		"vcenter-certificate-verified": {
			{"Slipway checks", declared(t, wire.ProviderType, `{"vcenter": {"insecure": false}}`), "", ""},
			{"the plugin checks", declared(t, pluginType, `{"allowUnverifiedSsl": "false"}`), "", ""},
			{"a thumbprint, accepted", pinned, unchecked, ""},
			{"its plugin, accepted", ours(plugin), unchecked, ""},
			{"a thumbprint alone", pinned, "", "vsphere:allowUnverifiedSsl: is true"},
			{"its plugin", ours(plugin), "", "the vSphere plugin does not check"},
			{"nothing checks", declared(t, wire.ProviderType, `{"vcenter": {"insecure": true}}`), unchecked, "SSL_CERT_FILE"},
			{"the user's provider", plugin, unchecked, "does not check"},
			{"a flag in text", declared(t, pluginType, `{"allowUnverifiedSsl": "true"}`), "", "does not check"},
		},
	}
}

func secretVerdicts(t *testing.T) map[string][]verdict {
	mode := func(mode spec.CloudMode) res {
		return machinePlan(t, func(c *spec.Cluster) { c.CloudProvider.Mode = mode })
	}
	csi := machinePlan(t, func(c *spec.Cluster) { c.CSI = &spec.CSI{} })
	account := encoded("[VirtualCenter \"vc\"]\nuser = \"svc\"\npassword = \"other\"\n")
	driver := declared(t, secretType, `{"data": {"csi.conf": %q}, "metadata": {"labels": {"app.kubernetes.io/part-of": "slipway"}}}`, account)
	pair := func(host string) res {
		return declared(t, secretType, `{"stringData": {"%s.username": "svc", "%[1]s.password": "other"}}`, host)
	}
	return map[string][]verdict{
		"sealed-delivery": {
			{"sealed", machinePlan(t), "", ""},
			{"plain", machinePlan(t, func(c *spec.Cluster) { c.Bootstrap.Delivery = spec.DeliveryPlain }), "", "bootstrap.delivery: is plain"},
		},
		"no-secrets-in-guestinfo": {
			{"cloud-init", booted(t, spec.CloudInit, "welcome"), "", ""},
			{"Ignition", booted(t, spec.Ignition, "welcome"), "", ""},
			{"host names", withUserdata(t, "mirror.internalservices "+token+".example.test"), "", ""},
			{"not known yet", unknown(booted(t, spec.CloudInit, privateKey), "extraConfig"), "", ""},
			{"a key for cloud-init", booted(t, spec.CloudInit, privateKey), "", "extraConfig.guestinfo.userdata: holds a private key"},
			{"a token for Ignition", booted(t, spec.Ignition, "token: "+token), "", "ignition.config.data: holds a bootstrap token"},
			{"a key in a kubeconfig", booted(t, spec.Ignition, "client-key-data: "+encoded(privateKey)), "", "a private key"},
			{"wrapped lines", withUserdata(t, "content: |\n"+wrapped(t, firstboot.Agent+privateKey)+"encoding: gz+b64"), "", "a private key"},
			{"a data URL", withUserdata(t, `{"source": "data:,`+url.PathEscape(privateKey)+`"}`), "", "a private key"},
			{"a certificate key", withUserdata(t, "--certificate-key "+strings.Repeat("0f", 32)), "", "certificate key"},
			{"a JWT", withUserdata(t, "eyJhbGciOiJub25lIn0.eyJzdWIiOiJ0ZXN0In0.c2lnbmF0dXJl"), "", "a bearer token"},
			{"a key of AWS", withUserdata(t, "id=AKIA"+strings.Repeat("X", 16)), "", "an AWS access key"},
			{"the password", declared(t, vmType, `{"vapp": {"properties": {"user-data": %q}}}`, encoded(password)), "", "vapp.properties.user-data: holds vCenter's password"},
			{"a hook", declared(t, wire.FoundationType, `{"firstBoot": {"cp": %q}}`, "join "+token), "", "AmendFirstBoot, for the pool cp: holds a bootstrap token"},
		},
		"no-vcenter-credentials-in-cluster": {
			{"none", machinePlan(t), "", ""},
			{"an external controller", mode(spec.CloudExternal), "", ""},
			{"a controller, allowed", mode(spec.CloudInCluster), `{"allowCloudProvider": true}`, ""},
			{"the driver, allowed", csi, `{"allowCsi": true}`, ""},
			{"Slipway's own Secret", ours(driver), "", ""},
			{"a Secret, allowed", driver, `{"allowSecrets": true}`, ""},
			{"a database's account", pair("db"), "", ""},
			{"a controller", mode(spec.CloudInCluster), `{"allowCsi": true}`, "cloudProvider.mode: is inCluster"},
			{"the driver", csi, `{"allowCloudProvider": true}`, "csi: keeps an account"},
			{"the user's driver", driver, "", "under the key csi.conf"},
			{"the user's controller", pair("vc.example.test"), "", "vc.example.test.password"},
			{"the deployer's password", declared(t, secretType, `{"data": {"p": %q}}`, encoded(password)), "", "under the key p"},
			{"an add-on", declared(t, wire.FoundationType, `{"secrets": [{"addon": "csi", "data": {"f": %q}}]}`, account), "", "addons.csi.manifest"},
		},
	}
}

func siteVerdicts(t *testing.T) map[string][]verdict {
	owned := map[string]string{"owner": "platform"}
	image := func(image spec.Image) func(*spec.Cluster) {
		return general(func(p *spec.WorkerPool) { p.Image = image })
	}
	ova := machinePlan(t, image(spec.Image{OVA: "https://files.example.test/node.ova?signature=" + password, SHA256: "ABC"}))
	lagging := machinePlan(t, general(func(p *spec.WorkerPool) { p.KubernetesVersion = spec.MustVersion("v1.33.4") }))
	large := declared(t, vmType, `{"numCpus": 2, "memory": 1048576, "disks": [{"size": 40}]}`)
	balanced := machinePlan(t, behind(spec.LoadBalancer{}))
	return map[string][]verdict{
		"required-tags": {
			{"none is required", machinePlan(t), "", ""},
			{"inherited", machinePlan(t, func(c *spec.Cluster) { c.Placement.Tags = owned }), `{"categories": ["owner"], "awsKeys": ["team"]}`, ""},
			{"in AWS", balanced, `{"awsKeys": ["team"]}`, ""},
			{"one pool only", machinePlan(t, general(func(p *spec.WorkerPool) { p.Placement.Tags = owned })), `{"categories": ["owner"]}`, "controlPlane: has no tag of the category owner"},
			{"not in AWS", balanced, `{"awsKeys": ["cost"]}`, "endpoint.aws.tags: lacks cost"},
		},
		"approved-images": {
			{"no list", machinePlan(t), "", ""},
			{"a pattern", machinePlan(t, image(spec.Image{Library: "golden/node"})), `{"approved": ["ubuntu", "gold*"]}`, ""},
			{"a digest", ova, `{"approved": ["ubuntu", "sha256:abc"]}`, ""},
			{"an empty pool", machinePlan(t, general(func(p *spec.WorkerPool) { p.Replicas, p.Image.Template = new(0), "old" })), `{"approved": ["ubuntu"]}`, ""},
			{"a longer name", machinePlan(t, image(spec.Image{Template: "ubuntu-test"})), `{"approved": ["ubuntu"]}`, "workerPools.general: its image.template is not approved; use one of ubuntu"},
			{"another digest", ova, `{"approved": ["ubuntu", "sha256:def"]}`, "its image.ova is not approved"},
		},
		"approved-versions": {
			{"both", lagging, `{"approved": ["v1.34.*", "1.33.4"]}`, ""},
			{"the cluster's", machinePlan(t), `{"approved": ["v1.3.*"]}`, "kubernetesVersion: v1.34.3 is not approved"},
			{"a pool's", lagging, `{"approved": ["v1.34.*"]}`, "workerPools.general.kubernetesVersion: v1.33.4"},
		},
		"machine-size": {
			{"at the ceiling", machinePlan(t), `{"maxCpus": 2, "maxMemory": "4Gi", "maxDisk": "40Gi"}`, ""},
			{"no ceiling", large, `{"maxMemory": "0Gi"}`, ""},
			{"a pool's old VM", ours(large), "", ""},
			{"CPUs", machinePlan(t, general(func(p *spec.WorkerPool) { p.CPUs = 65 })), "", "workerPools.general: each machine has 65 CPUs; use at most 64"},
			{"disks", machinePlan(t, general(func(p *spec.WorkerPool) { p.ExtraDisks = []spec.ExtraDisk{{Size: spec.GiB}} })), `{"maxDisk": "40Gi"}`, "41Gi of disk"},
			{"the user's VM", large, "", "one: has 1024Gi of memory; use at most 512Gi"},
		},
		"quota": {
			{"five and two more in a roll", machinePlan(t), `{"maxMachines": 7, "maxCpus": 14, "maxMemory": "28Gi", "maxDisk": "280Gi"}`, ""},
			{"an autoscaled pool at its largest", machinePlan(t, func(c *spec.Cluster) {
				c.WorkerPools["general"] = spec.WorkerPool{Autoscale: &spec.Autoscale{Max: 10}}
			}), `{"maxMachines": 7}`, "take 15 VMs"},
			{"machines", machinePlan(t), `{"maxMachines": 6}`, "take 7 VMs; use at most 6"},
			{"CPUs", machinePlan(t), `{"maxCpus": 13}`, "take 14 CPUs"},
			{"memory", machinePlan(t), `{"maxMemory": "27Gi"}`, "take 28Gi of memory"},
			{"disk", machinePlan(t), `{"maxDisk": "279Gi"}`, "take 280Gi of disk"},
		},
	}
}

func TestEachRulePassesAndFails(t *testing.T) {
	pack := production(t)
	availability, access, secrets, site := availabilityVerdicts(t), accessVerdicts(t), secretVerdicts(t), siteVerdicts(t)
	for _, rule := range pack.Policies() {
		name := rule.Name()
		verdicts := slices.Concat(availability[name], access[name], secrets[name], site[name])
		if len(verdicts) == 0 || verdicts[0].want != "" || verdicts[len(verdicts)-1].want == "" {
			t.Errorf("%s needs cases that pass, and then some that fail", name)
		}
		for _, v := range verdicts {
			t.Run(name+"/"+v.name, func(t *testing.T) {
				broken, err := policytest.Judge(t, pack, `{"`+name+`": `+cmp.Or(v.options, "{}")+`}`, v.resource)
				must.Succeed(t, err)
				got := broken[name]
				delete(broken, name)
				if len(broken) > 0 {
					t.Errorf("other rules object: %v", broken)
				}
				if (got == "") != (v.want == "") || !strings.Contains(got, v.want) {
					t.Errorf("got %q, want %q", got, v.want)
				}
				if strings.Contains(got, password) || strings.Contains(got, token) || strings.Contains(got, "BEGIN") {
					t.Errorf("%q shows a secret", got)
				}
			})
		}
	}
}

func TestTheEnvironmentCountsAsThePluginsDo(t *testing.T) {
	t.Setenv(spec.InsecureVariable, "true")
	t.Setenv(spec.PasswordVariable, password)
	pack, err := policytest.Pack(t, "prod", nil)
	must.Succeed(t, err)
	broken, err := policytest.Judge(t, pack, "{}", declared(t, pluginType, `{}`), withUserdata(t, password))
	must.Succeed(t, err)
	if broken["vcenter-certificate-verified"] == "" || broken["no-secrets-in-guestinfo"] == "" {
		t.Errorf("got only %v", broken)
	}
}
