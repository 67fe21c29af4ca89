package spec

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"
)

const general = "workerPools.general"

// Each case holds one mistake, so it also proves that no other rule adds noise.
func TestOneMistakeIsOneProblem(t *testing.T) {
	for _, tc := range []struct{ patch, field, message, remedy string }{
		// Keys and shapes.
		{"controlPlane: {replica: 3}", "controlPlane.replica", "not a known key", "did you mean replicas?"},
		{"controlPlane: {ram: 8Gi}", "controlPlane.ram", "not a known key", "did you mean memory?"},
		{"controlPlane: null, ControlPlane: {}", "ControlPlane", "not a known key", "did you mean controlPlane?"},
		{"controlPlane: null, controlPlane.replicas: 3", `["controlPlane.replicas"]`, "not a known key", "nest it under controlPlane"},
		{"controlPlane: {replicas:3}", `controlPlane["replicas:3"]`, "not a known key", "space after the colon"},
		{"network: null, netwrok: {}", "netwrok", "not a known key", "did you mean network?"},
		{"network: {addresses: null, adresses: [10.20.0.20]}", "network.adresses", "not a known key", "did you mean addresses?"},
		{"endpoint: {kubeVip: {}}", "endpoint.kubeVip", "not a known key", "did you mean kube-vip?"},
		{"drain: {zebra: 1}", "drain.zebra", "not a known key", "the keys here are timeout, force"},
		{"controlPlane: null", "controlPlane", "is required", "replicas: 3"},
		{"controlPlane: 3", "controlPlane", "is a number, but must be a mapping", "key: value"},
		{"network: apps-seg", "network", "is text, but must be a mapping", "key: value"},
		{"workerPools: [{name: a}]", "workerPools", "is a list, but must be a mapping", "key: value"},
		{"name: [a]", "name", "is a list, but must be a single value", "one value"},
		{"cni: {cilium: {values: 'a: b'}}", "cni.cilium.values", "must be a mapping", "without quotes"},

		// Single values.
		{"name: null", "name", "is required", "such as prod"},
		{"name: My_Prod", "name", "not a name that Kubernetes accepts", "such as my-prod"},
		{"name: " + strings.Repeat("a", 48), "name", "48 characters", "at most 47"},
		{"name: " + strings.Repeat("a", 43), general, "50 characters together", "49"},
		{"workerPools: {cp: {}}", "workerPools.cp", "control plane's name", "rename"},
		{"workerPools: {Big Ones: {}}", `workerPools["Big Ones"]`, "not a name", "such as big-ones"},
		{"kubernetesVersion: null", "kubernetesVersion", "is required", "v1.36.8"},
		{"kubernetesVersion: 1.30", "kubernetesVersion", "ambiguous: YAML reads both 1.3 and 1.30", "three numbers"},
		{"kubernetesVersion: '1.34'", "kubernetesVersion", "no patch number", "v1.34."},
		{"kubernetesVersion: latest", "kubernetesVersion", "not a Kubernetes release", "three numbers"},
		{"kubernetesVersion: 1.30.9", "kubernetesVersion", "not supported", "1.31 to 1.38"},
		{"kubernetesVersion: 2.0.0", "kubernetesVersion", "not supported", "1.31 to 1.38"},
		{"placement: {datastore: null}", "placement.datastore", "is required", "datastore"},
		{"placement: {folder: " + strings.Repeat("f", 81) + "}", "placement.folder", "80 characters", "vSphere client"},
		{`placement: {folder: "kube\nodes"}`, "placement.folder", "control character", "backslash"},
		{"placement: {folder: '2024-01-05 00:00:00 +0000 UTC'}", "placement.folder", "unquoted date", "quotes"},
		{"image: null", "image.template", "is required", "template"},
		{"controlPlane: {replicas: 4}", "controlPlane.replicas", "4 is even", "3 or 5"},
		{"controlPlane: {replicas: 0}", "controlPlane.replicas", "out of range", "1, 3, 5 or 7"},
		{"controlPlane: {replicas: 99}", "controlPlane.replicas", "out of range", "1, 3, 5 or 7"},
		{"controlPlane: {replicas: three}", "controlPlane.replicas", "not a whole number", "digits"},
		{"controlPlane: {cpus: 2.5}", "controlPlane.cpus", "not a whole number", "digits"},
		{"controlPlane: {cpus: 0}", "controlPlane.cpus", "cannot be zero", "above zero"},
		{"controlPlane: {cpus: 1}", "controlPlane.cpus", "out of range", "2 to 768"},
		{"controlPlane: {memory: 8}", "controlPlane.memory", "no unit, so it is ambiguous", "8Gi or 8Mi"},
		{"controlPlane: {memory: 1Gi}", "controlPlane.memory", "out of range", "2Gi to"},
		{"controlPlane: {memory: 4097Mi}", "controlPlane.memory", "multiple of 4Mi", "4100Mi"},
		{"controlPlane: {memory: '1,5 GB'}", "controlPlane.memory", "not a size", "1.5Gi"},
		{"controlPlane: {disk: 40.5Gi}", "controlPlane.disk", "multiple of 1Gi", "41Gi"},
		{"controlPlane: {schedulable: maybe}", "controlPlane.schedulable", "neither true nor false", "true or false"},
		{"sshAuthorizedKeys: [null, ssh-rsa AAAA]", "sshAuthorizedKeys[1]", "not an SSH public key", ".pub"},
		{`sshAuthorizedKeys: ["` + publicKey + `\n` + publicKey + `"]`, "sshAuthorizedKeys[0]", "several lines", "own list entry"},

		// Pools.
		{pool("replicas: -1"), general + ".replicas", "out of range", "0 to 5000"},
		{pool("replicas: 1e30"), general + ".replicas", "out of range", "smaller"},
		{pool("maxSurge: 0, maxUnavailable: 0"), general + ".maxUnavailable", "could never start", "1 or more"},
		{pool("maxSurge: many"), general + ".maxSurge", "not a whole number", "digits"},
		{pool("kubernetesVersion: 1.34.4"), general + ".kubernetesVersion", "newer than the control plane's v1.34.3", "upgrade"},
		{pool("kubernetesVersion: 1.33.1"), general + ".image.template", "its own kubernetesVersion", "kubeadm v1.33.1"},
		{"kubernetesVersion: 1.35.0, " + pool("kubernetesVersion: 1.31.1"), general + ".kubernetesVersion", "more than 3 minor", "1.32 or later"},
		{pool("labels: {'a b': c}"), general + `.labels["a b"]`, "not a key", "63 letters"},
		{pool("labels: {a: b c}"), general + ".labels.a", "not a value", "63 letters"},
		{pool("labels: {a: 1.10}"), general + ".labels.a", "ambiguous", "quotes"},
		{pool("labels: {kubernetes.io/hostname: a}"), general + `.labels["kubernetes.io/hostname"]`, "every node", "remove"},
		{pool("labels: {node-role.kubernetes.io/control-plane: ''}"), general + `.labels["node-role.kubernetes.io/control-plane"]`, "cannot take", "schedulable"},
		{pool("roles: [control-plane]"), general + ".roles[0]", "cannot take the role", "schedulable"},
		{pool("roles: [node-role.kubernetes.io/a]"), general + ".roles[0]", "not a valid role", "only what follows"},
		{pool("taints: [{key: a}]"), general + ".taints[0].effect", "is required", "NoSchedule, PreferNoSchedule, NoExecute"},
		{pool("taints: [{key: a, effect: NoSchedul}]"), general + ".taints[0].effect", "not a choice", "did you mean NoSchedule?"},
		{pool("taints: ['a=1:NoSchedule', 'a=2:NoSchedule']"), general + ".taints[1]", "repeats", "keep one"},
		{pool("taints: ['" + UninitializedTaint + ":NoSchedule']"), general + ".taints[0].key", "uninitialized", "remove"},

		// Networks.
		{"network: {subnet: null}", "network.subnet", "required with static addresses", "10.20.0.0/24"},
		{"network: {subnet: 10.20.0.1/24}", "network.subnet", "first address", "write 10.20.0.0/24"},
		{"network: {subnet: 255.255.255.0}", "network.subnet", "not a subnet", "prefix length"},
		{"network: {subnet: 'fd00::/64'}", "network.subnet", "IPv6", "IPv4"},
		{"network: {gateway: null}", "network.gateway", "required with static addresses", "router"},
		{"network: {gateway: 10.21.0.1}", "network.gateway", "outside the subnet 10.20.0.0/24", "correct"},
		{"network: {gateway: 10.20.0.255}", "network.gateway", "broadcast", "router"},
		{"network: {gateway: 10.20.0.1/24}", "network.gateway", "prefix length", "write 10.20.0.1"},
		{"network: {gateway: 10.20.0.001}", "network.gateway", "leading zero", "remove"},
		{"network: {dns: ['fd00::1']}", "network.dns[0]", "IPv6", "IPv4"},
		{"network: {dns: [127.0.0.53]}", "network.dns[0]", "can reach", "loopback"},
		{"network: {dns: [null, null, 10.96.0.10]}", "network.dns[2]", "inside serviceSubnet 10.96.0.0/12", "set serviceSubnet"},
		{"network: {addresses: [10.20.0.49-10.20.0.20]}", "network.addresses[0]", "backwards", "10.20.0.20-10.20.0.49"},
		{"network: {addresses: [10.20.0.20, 10.20.0.21-49]}", "network.addresses[1]", "not an IPv4 address", "both ends in full"},
		{"network: {addresses: [10.20.0.200-10.20.1.9]}", "network.addresses[0]", "not inside the subnet", "correct"},
		{"network: {addresses: [10.20.0.20-10.20.0.24]}", "network.addresses", "5 usable, 6 needed (3 and a spare for controlPlane, 2 for workerPools.general)", "add 1 address,"},
		{"network: {addresses: [10.20.0.0/29]}", "network.addresses", "5 usable, 6 needed", "add 1"},
		{"network: {addresses: null}", "network.leasesReserved", "uses DHCP", "reserve the leases"},
		{"network: {dhcp: true}", "network.dhcp", "addresses is set too", "remove one"},
		{"controlPlane: {network: {dhcp: true}}", "controlPlane.network.leasesReserved", "uses DHCP", "reserve the leases"},
		{pool("network: {addresses: [10.20.0.60]}"), general + ".network.addresses", "1 usable, 2 needed", "add 1"},
		{pool("network: {name: dmz}"), general + ".network.subnet", `would inherit the addressing of "apps-seg"`, "dhcp: true"},
		{pool("network: {subnet: 10.30.0.0/24, gateway: 10.30.0.1}"), general + ".network.addresses", "inherited addresses", "its own addresses"},
		{pool("network: {subnet: 10.30.0.0/24, addresses: [10.30.0.16/28]}"), general + ".network.gateway", "inherited gateway 10.20.0.1", "its own gateway"},
		{pool("network: {subnet: 10.244.3.0/24, dhcp: true}"), "podSubnet", "overlaps workerPools.general.network.subnet 10.244.3.0/24", "set podSubnet"},
		{"serviceSubnet: 10.244.8.0/24", "serviceSubnet", "overlaps podSubnet 10.244.0.0/16", "separate"},
		{"serviceSubnet: 10.64.0.0/10", "serviceSubnet", "too large", "/12 to /28"},
		{"podSubnet: 10.244.0.0/25", "podSubnet", "too small", "/8 to /24"},
		{"podSubnet: 10.244.0.0/22", "podSubnet", "a /24 for 4 nodes, but the cluster has 5", "larger"},
		{"podSubnet: 127.1.0.0/16", "podSubnet", "reserved", "private range"},

		// The endpoint.
		{"endpoint: null", "endpoint.host", "is required", "free address"},
		{"endpoint: {type: keepalive, keepalived: {}}", "endpoint.type", "not a choice", "did you mean keepalived?"},
		{"endpoint: {keepalived: {routerId: 5}}", "endpoint.keepalived", "because endpoint.type is kube-vip", "set endpoint.type to keepalived"},
		{"endpoint: {type: external, kube-vip: {}}", "endpoint.kube-vip", "because endpoint.type is external", "remove the block"},
		{"endpoint: {type: keepalived, keepalived: {routerId: 256}}", "endpoint.keepalived.routerId", "out of range", "1 to 255"},
		{"endpoint: {kube-vip: {image: 'https://x/y'}}", "endpoint.kube-vip.image", "not an image reference", "kube-vip:v1"},
		{"endpoint: {port: 443}", "endpoint.port", "must be 6443", "external"},
		{"endpoint: {host: api.example.test}", "endpoint.host", "needs an IPv4 address", "extraNames"},
		{"endpoint: {host: 'https://10.20.0.10'}", "endpoint.host", "is a URL", "just the address"},
		{"endpoint: {host: '10.20.0.10:6443'}", "endpoint.host", "includes a port", "endpoint.port"},
		{"endpoint: {host: 'fd00::1'}", "endpoint.host", "IPv6", "IPv4"},
		{"endpoint: {type: external, host: 10.20.0.300}", "endpoint.host", "not an IPv4 address", "one address"},
		{"endpoint: {host: 10.20.0.25}", "endpoint.host", "inside network.addresses", "outside the pool"},
		{"endpoint: {host: 10.21.0.10}", "endpoint.host", "outside the control plane's subnet", "free address"},
		{"endpoint: {host: 10.20.0.1}", "endpoint.host", "the gateway", "free address"},
		{"endpoint: {host: 10.20.0.2}", "endpoint.host", "a DNS server", "free address"},
		{"endpoint: {host: 10.20.0.255}", "endpoint.host", "broadcast", "free address"},
		{"endpoint: {type: external, host: 10.244.0.9}", "endpoint.host", "inside podSubnet", "set podSubnet"},
		{"endpoint: {extraNames: [a_b]}", "endpoint.extraNames[0]", "nor a DNS name", "hyphens"},

		// The rest.
		{"cni: {calico: {}}", "cni.calico", "because cni.type is cilium", "set cni.type to calico"},
		{"cni: {cilium: {version: latest}}", "cni.cilium.version", "not a chart's version", "leave it out"},
		{"cni: {type: weave}", "cni.type", "not a choice", "cilium, calico, flannel, chart, none"},
		{"cni: {type: chart}", "cni.chart.name", "is required", "oci://"},
		{"cni: {type: chart, chart: {name: a, version: 1.20}}", "cni.chart.version", "ambiguous", "quotes"},
		{"cni: {type: chart, chart: {name: a, repository: charts.example.test}}", "cni.chart.repository", "not an http", "URL"},
		{"cni: {type: chart, chart: {name: ./a, repository: 'https://example.test'}}", "cni.chart.repository", "does not apply", "remove"},
		{"bootstrap: {delivery: clear}", "bootstrap.delivery", "not a choice", "sealed, plain"},
		{"bootstrap: {concurrentClones: -1}", "bootstrap.concurrentClones", "-1", "1000"},
		{"bootstrap: {timeout: 15}", "bootstrap.timeout", "no unit", "15m"},
		{"drain: {timeout: 0s}", "drain.timeout", "cannot be zero", "above zero"},
		{"certificates: {validity: 12M}", "certificates.validity", "minutes or months", "d for days"},
		{"certificates: {validity: 90d}", "certificates.renewBefore", "90d is not less than certificates.validity (90d)", "below"},
		{"remediation: {}", "remediation.notReadyFor", "is required", "10m"},
		{"restore: {}", "restore.snapshot", "is required", "slipway backup"},
		{"replace: [a b]", "replace[0]", "not a name", "a-b"},
	} {
		t.Run(tc.patch, func(t *testing.T) {
			_, err := Load(with(t, tc.patch))
			expect(t, problemsIn(t, err), Problem{tc.field, tc.message, tc.remedy})
		})
	}
}

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g me, at home"

func TestDecodingAndValidationMistakesComeTogether(t *testing.T) {
	_, err := Load(with(t, "name: Prod, controlPlane: {replicas: 2, memory: 8, cpu: 4}, endpoint: {host: 10.20.0.20}"))
	expect(t, problemsIn(t, err),
		Problem{"controlPlane.cpu", "not a known key", "cpus"},
		Problem{"controlPlane.memory", "ambiguous", "8Gi"},
		Problem{"name", "not a name", "prod"},
		Problem{"controlPlane.replicas", "even", "1 or 3"},
		Problem{"endpoint.host", "inside network.addresses", "outside"},
	)
	if want := "5 problems in the configuration:\n  controlPlane.cpu: is not a known key\n    fix: did you mean cpus?\n"; !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %s", err)
	}
}

func TestPodRangeOverTheNodesNamesAllThatItHides(t *testing.T) {
	_, err := Load(with(t, "podSubnet: 10.20.0.0/16"))
	expect(t, problemsIn(t, err),
		Problem{"podSubnet", "overlaps network.subnet 10.20.0.0/24", "set podSubnet"},
		Problem{"network.dns[0]", "inside podSubnet", "set podSubnet"},
		Problem{"endpoint.host", "inside podSubnet", "set podSubnet"},
	)
}

func TestTextThatIsNoCluster(t *testing.T) {
	for text, message := range map[string]string{
		"":                            "is not set",
		"null":                        "is not set",
		"[]":                          "is a list",
		"name: prod":                  "not JSON",
		`{"name":"a","name":"b"}`:     `"name" twice`,
		strings.Repeat("[", 20000):    "not JSON",
		strings.Repeat(" ", 1<<20+10): "limit of 1 MiB",
	} {
		_, problems := Decode([]byte(text))
		expect(t, problems, Problem{Field: "slipway:cluster", Message: message})
	}
}

func TestSecretsStayOutOfProblems(t *testing.T) {
	for _, patch := range []string{
		`sshAuthorizedKeys: ["-----BEGIN OPENSSH PRIVATE KEY-----\nhunter2\n-----END OPENSSH PRIVATE KEY-----"]`,
		"sshAuthorizedKeys: [hunter2]",
		"password: hunter2",
		"endpoint: {host: 'https://me:hunter2@api'}",
		"cni: {type: chart, chart: {name: a, repository: 'oci://me:hunter2@example.test'}}",
	} {
		if _, err := Load(with(t, patch)); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", patch, err)
		}
	}
}

func TestInspectSkipsSecrets(t *testing.T) {
	data := with(t, "network: {subnet: '[secret]'}, sshAuthorizedKeys: ['[secret]'], controlPlane: {replicas: 2}")
	got := Inspect(data)
	expect(t, got.Problems, Problem{Field: "controlPlane.replicas", Message: "even"})
	if want := "[network.subnet sshAuthorizedKeys[0]]"; fmt.Sprint(got.Secrets) != want {
		t.Errorf("got %v, want %s", got.Secrets, want)
	}
	if _, err := Load(data); len(problemsIn(t, err)) != 3 {
		t.Errorf("Load must take the placeholder as text, got %v", err)
	}
}

func TestPrepareChecksWhatTheDecoderWould(t *testing.T) {
	c := mustLoad(t, "")
	c.PodSubnet = netip.MustParsePrefix("10.244.0.1/16")
	c.Network.DNS = []Address{netip.MustParseAddr("fd00::1")}
	c.Network.Addresses = []Range{{}}
	c.Drain.Timeout = Duration(-time.Second)
	_, err := c.Prepare()
	expect(t, problemsIn(t, err),
		Problem{"network.dns[0]", "IPv6", "IPv4"},
		Problem{"network.addresses[0]", "not a range", "first and last"},
		Problem{"podSubnet", "first address", "10.244.0.0/16"},
		Problem{"drain.timeout", "out of range", "1s to 7d"},
	)
}

func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, ", ")
}

func TestLimits(t *testing.T) {
	for _, tc := range []struct{ patch, field, message string }{
		{"workerPools: {" + repeat(MaxPools, "p%d: {}") + "}", "workerPools", "101 pools, and the limit is 100"},
		{"workerPools: {" + repeat(1000, "p%d: {}") + "}", "workerPools", "limit of 256"},
		{"replace: [" + repeat(MaxEntries+1, "n%d") + "]", "replace", "257 entries"},
		{pool("replicas: 4998"), "workerPools", "5001 nodes, and the limit is 5000"},
	} {
		_, err := Load(with(t, tc.patch))
		expect(t, problemsIn(t, err), Problem{Field: tc.field, Message: tc.message})
	}

	_, err := Load(with(t, repeat(240, "unknown%d: 1")))
	if got := problemsIn(t, err); len(got) != maxProblems+1 || got[maxProblems].Message != "stopped after 200 problems" {
		t.Errorf("got %d problems, ending in %v", len(got), got[len(got)-1])
	}
}

func TestLargestClusterOnASlashEightIsCheap(t *testing.T) {
	if testing.Short() {
		t.Skip("is a benchmark, and `make race`, which passes -short, changes what is allocated")
	}
	data := with(t, "podSubnet: 11.0.0.0/8, serviceSubnet: 172.16.0.0/16, endpoint: {type: external, host: api.example.test}, "+
		"network: {subnet: 10.0.0.0/8, addresses: [10.0.0.0/8]}, workerPools: {"+repeat(MaxPools-1, "p%d: {replicas: 50}")+"}")
	result := testing.Benchmark(func(b *testing.B) {
		for b.Loop() {
			if c, err := Load(data); err != nil || len(c.Warnings()) > 0 {
				b.Fatal(err, c.Warnings())
			}
		}
	})
	// One byte for each address would be 16 MiB.
	if result.N == 0 || result.AllocedBytesPerOp() > 8<<20 {
		t.Errorf("%d runs, %d bytes each", result.N, result.AllocedBytesPerOp())
	}
}
