package spec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestWhatPeopleTypeEqualsTheCleanForm(t *testing.T) {
	for clean, forms := range map[string][]string{
		"": {
			"kubernetesVersion: 1.34.3", "kubernetesVersion: ' V1.34.3 '",
			"endpoint: {type: Kube-VIP}", "endpoint: {type: kubevip, port: '6443'}", "cni: {type: Cilium}",
			"controlPlane: {replicas: '3'}", "controlPlane: {replicas: 3.0, cpus: ' 2 ', labels: null, schedulable: ''}",
			"network: {addresses: ['10.20.0.20 - 10.20.0.49']}", "network: {addresses: 10.20.0.20–10.20.0.49}",
			"network: {dns: [null, 10.20.0.2, '']}", "network: {dns: 10.20.0.2}", `network: {dns: '["10.20.0.2"]'}`,
			"placement: {datacenter: ' North Lab '}", "deletionProtection: 'false'", "replace: [], remediation: null",
			pool("labels: {}"), `workerPools: '{"general": {"replicas": 2}}'`,
		},
		"controlPlane: {memory: 8Gi}": {
			"controlPlane: {memory: 8GiB}", "controlPlane: {memory: 8 GB}", "controlPlane: {memory: 8g}", "controlPlane: {memory: 8192Mi}",
		},
		"deletionProtection: true":                     {"deletionProtection: 'true'", "deletionProtection: Yes"},
		"network: {dns: [10.20.0.2, 10.20.0.3]}":       {"network: {dns: '10.20.0.2, 10.20.0.3'}"},
		"drain: {timeout: 36h}":                        {"drain: {timeout: 1d12h}", "drain: {timeout: 1.5 days}", "drain: {timeout: 2160 min}"},
		"placement: {folder: '2024'}":                  {"placement: {folder: 2024}"},
		"workerPools: {spare: {}}":                     {"workerPools: {spare: '{}'}"},
		"endpoint: {extraNames: [api.example.test]}":   {"endpoint: {extraNames: API.Example.Test.}"},
		"sshAuthorizedKeys: ['" + publicKey + "']":     {"sshAuthorizedKeys: '" + publicKey + "'", `sshAuthorizedKeys: ["` + publicKey + `\r\n"]`},
		pool("labels: {a: '1', b: 'true', c: ''}"):     {pool("labels: {a: 1, b: true, c: null}")},
		pool("maxSurge: 0, maxUnavailable: 1"):         {pool("maxSurge: 0")},
		"cni: {cilium: {values: {debug: {level: 2}}}}": {`cni: {cilium: {values: '{"debug": {"level": 2}}'}}`},
		pool("taints: [{key: a, value: b, effect: NoSchedule}]"): {
			pool("taints: ['a=b:NoSchedule']"), pool("taints: {key: a, value: b, effect: noschedule}"),
		},
	} {
		want := mustLoad(t, clean)
		for _, form := range forms {
			t.Run(form, func(t *testing.T) {
				if got := mustLoad(t, form); !reflect.DeepEqual(got, want) {
					t.Errorf("got  %s\nwant %s", marshal(t, got), marshal(t, want))
				}
			})
		}
	}
}

func TestDefaults(t *testing.T) {
	got := marshal(t, mustLoad(t, "endpoint: {type: keepalived}, "+pool("replicas: null")+", cni: {type: chart, chart: {name: ./a}}, remediation: {notReadyFor: 90s}"))
	want := `"podSubnet":"10.244.0.0/16","serviceSubnet":"10.96.0.0/12",` +
		`"endpoint":{"type":"keepalived","host":"10.20.0.10","port":6443,"keepalived":{"routerId":10}},` +
		`"controlPlane":{"replicas":3,"cpus":2,"memory":"4Gi","disk":"40Gi"},` +
		`"workerPools":{"general":{"replicas":1,"cpus":2,"memory":"4Gi","disk":"40Gi","maxSurge":1,"maxUnavailable":0}},` +
		`"cni":{"type":"chart","chart":{"name":"./a","namespace":"kube-system"}},` +
		`"bootstrap":{"delivery":"sealed","timeout":"15m","concurrentClones":16},"drain":{"timeout":"10m"},` +
		`"certificates":{"validity":"365d","renewBefore":"90d"},"remediation":{"notReadyFor":"1m30s","maxUnhealthy":1}}`
	if !strings.HasSuffix(string(got), want) {
		t.Errorf("got  %s\nwant ...%s", got, want)
	}
}

// everything sets each kind of value.
const everything = `
sshAuthorizedKeys: ['` + publicKey + `'], deletionProtection: true, replace: [prod-general-0-g1], restore: {snapshot: a.db},
endpoint: {type: keepalived, extraNames: ['*.example.test', 192.0.2.1]}, controlPlane: {schedulable: true, memory: 2.5Gi, roles: [master]},
cni: {type: chart, chart: {name: a, repository: 'https://example.test', values: {n: 1, f: 1.5, none: null, list: [a, {}]}}},
certificates: {validity: 10m, renewBefore: 5m}, remediation: {notReadyFor: 1h},
workerPools: {
  idle: {replicas: 0, labels: {a: ''}, taints: ['a:NoExecute'], network: {name: lab, dhcp: true}},
  old: {kubernetesVersion: 1.31.0, image: {template: old}, placement: {datastore: slow}, maxSurge: 0,
        network: {name: dmz, subnet: 10.30.0.0/24, gateway: 10.30.0.1, addresses: [10.30.0.9]}}}`

func checkRoundTrip(t *testing.T, c Cluster) {
	t.Helper()
	data := marshal(t, c)
	var plain Cluster
	if err := json.Unmarshal(data, &plain); err != nil || !reflect.DeepEqual(plain, c) {
		t.Errorf("encoding/json changed %s to %s (%v)", data, marshal(t, plain), err)
	}
	if loaded, err := Load(data); err != nil || !reflect.DeepEqual(loaded, c) {
		t.Errorf("Load changed %s to %s (%v)", data, marshal(t, loaded), err)
	}
	if prepared, err := c.Prepare(); err != nil || !reflect.DeepEqual(prepared, c) {
		t.Errorf("Prepare changed %s to %s (%v)", data, marshal(t, prepared), err)
	}
}

func TestRoundTrip(t *testing.T) { checkRoundTrip(t, mustLoad(t, everything)) }

func TestPrepareLeavesItsReceiverAlone(t *testing.T) {
	c, problems := Decode(with(t, everything+", workerPool: 1"))
	expect(t, problems, Problem{"workerPool", "not a known key", "workerPools"})
	c.Endpoint.Keepalived = &Keepalived{}
	before := string(marshal(t, c))
	prepared, err := c.Prepare()
	if err != nil || !reflect.DeepEqual(prepared, mustLoad(t, everything)) {
		t.Errorf("Prepare and Load differ: %s (%v)", marshal(t, prepared), err)
	}
	if after := string(marshal(t, c)); after != before {
		t.Errorf("before %s\nafter  %s", before, after)
	}
}

func TestPoolsInherit(t *testing.T) {
	c := mustLoad(t, everything)
	var got []string
	for _, p := range c.Pools() {
		n := p.Network
		got = append(got, fmt.Sprintln(p.Name, p.Field, *p.Replicas, p.MaxSurge, p.MaxUnavailable, p.KubernetesVersion, p.Image.Template,
			p.Placement.Datastore, p.Placement.Folder, n.Name, n.DHCP, n.Gateway, n.DNS, n.Addresses))
		if byName, ok := c.Pool(p.Name); !ok || !reflect.DeepEqual(byName, p) {
			t.Errorf("Pool(%q) = %v, %v", p.Name, byName, ok)
		}
	}
	want := `cp controlPlane 3 1 0 v1.34.3 ubuntu vsan-1 Kube Nodes apps-seg false 10.20.0.1 [10.20.0.2] [10.20.0.20-10.20.0.49]
general workerPools.general 2 1 0 v1.34.3 ubuntu vsan-1 Kube Nodes apps-seg false 10.20.0.1 [10.20.0.2] [10.20.0.20-10.20.0.49]
idle workerPools.idle 0 1 0 v1.34.3 ubuntu vsan-1 Kube Nodes lab true invalid IP [10.20.0.2] []
old workerPools.old 1 0 1 v1.31.0 old slow Kube Nodes dmz false 10.30.0.1 [10.20.0.2] [10.30.0.9-10.30.0.9]
`
	if all := strings.Join(got, ""); all != want {
		t.Errorf("got\n%swant\n%s", all, want)
	}
	if _, ok := c.Pool("absent"); ok {
		t.Error("found a pool that does not exist")
	}
}

func TestUsableLeavesOutTheInfrastructure(t *testing.T) {
	c := mustLoad(t, "endpoint: {type: external, host: api}, network: {dns: [10.20.0.9], addresses: [10.20.0.0/24]}")
	if got, want := fmt.Sprint(c.Network.Usable().Ranges()), "[10.20.0.2-10.20.0.8 10.20.0.10-10.20.0.254]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWarnings(t *testing.T) {
	for patch, want := range map[string]string{
		"": "",
		"workerPools: null, controlPlane: {schedulable: true}":                   "",
		"network: {addresses: null, leasesReserved: true}":                       "",
		pool("network: {name: twin, subnet: 10.20.0.0/24}"):                      "",
		"network: {addresses: [10.20.0.20-10.20.0.25]}, " + pool("maxSurge: 0"):  "",
		"network: {addresses: [10.20.0.20-10.20.0.27]}, " + pool("maxSurge: 50"): "",
		"bootstrap: {delivery: plain}":                                           "bootstrap.delivery: plain lets anyone",
		"controlPlane: {replicas: 1}":                                            "controlPlane.replicas: a single control plane",
		"workerPools: null":                                                      "workerPools: there are no workers",
		"cni: {type: none}":                                                      "cni.type: with none",
		"drain: {force: true}":                                                   "drain.force: pods",
		"podSubnet: 10.244.0.0/22, " + pool("replicas: 1"):                       "podSubnet: 10.244.0.0/22 has no /24 left",
		"network: {addresses: [10.20.0.20-10.20.0.25]}":                          "workerPools.general.maxSurge: a roll needs 1 spare address, and the pool has 0",
	} {
		got := mustLoad(t, patch).Warnings()
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], want)) {
			t.Errorf("%s: got %q, want %q", patch, got, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(with(f, ""))
	f.Add(with(f, everything))
	for _, patch := range validPatches {
		f.Add(with(f, patch))
	}
	f.Add(with(f, "network: {dns: '[null, 1]', addresses: ','}, controlPlane: '{}', "+pool("taints: ['=:', {}, []]")))
	f.Add([]byte(`{"workerPools":{"cp":null,"":{"replicas":-1}},"podSubnet":"::/0"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Load(data)
		if err == nil {
			checkRoundTrip(t, c)
			c.Warnings()
			return
		}
		for _, p := range problemsIn(t, err) {
			if p.Message == "" || p.Remedy == "" {
				t.Errorf("incomplete problem %#v", p)
			}
		}
	})
}
