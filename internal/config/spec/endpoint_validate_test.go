package spec

import (
	"reflect"
	"strings"
	"testing"
)

func onF5(settings string) string {
	return overlay("endpoint: {type: f5, host: 192.0.2.1, f5: {server: bigip.test}}", "endpoint: {f5: {"+settings+"}}")
}

func onHAProxy(settings string) string {
	return "endpoint: {type: haproxy, haproxy: {" + settings + "}}"
}

var validPatches = []string{
	onAWS("type: NLB, crossZone: false, dns: {domain: Example.Test., apiZone: Z123}, tags: {a: ''}, external: {listeners: [{port: 443, pool: general}, {port: 22}]}"),
	onAWS("private: true, external: null"),
	onF5("server: 'https://BigIP.test:8443/tmui/login.jsp', password: ' a ', syncGroup: /Common/pair"),
	// The balancers take no part of the pod subnet.
	"endpoint: {type: haproxy, port: 443}, podSubnet: 10.244.0.0/21, " + pool("replicas: 4"),
	"endpoint: {type: custom, host: null, withdrawDelay: 30s}",
	"endpoint: {kube-vip: {lvs: true}}, workerPools: {lb: {}}",
	hosted("stack: org/project/prod"),
	hosted("kubeconfig: anything"),
	`iam: {bucket: oidc, roles: {r: {serviceAccounts: a/b, policies: 'arn:aws:iam::aws:policy/service-role/A', policy: {Statement: {Effect: Allow}}}}},
	serviceAccounts: {alsoAccept: 'https://a.test/b'}`,
	`files: [{path: /etc/keepalived/keepalived.conf, content: " \n", mode: '644'}], preKubeadmCommands: 'echo a, b',
	controlPlane: {etcd: {args: {listen-metrics-urls: a}}, apiServer: {args: {v: 2}, mounts: [{path: /a, writable: true}]}}`,
}

func TestValidClustersRoundTripWithoutWarnings(t *testing.T) {
	for _, patch := range validPatches {
		c := mustLoad(t, patch)
		checkRoundTrip(t, c)
		if warnings := c.Warnings(); len(warnings) > 0 {
			t.Errorf("%s: got %q", patch, warnings)
		}
	}
}

func TestEndpointFormsEqualTheCleanForm(t *testing.T) {
	for form, clean := range map[string]string{
		onF5("server: 'https://BigIP.test:443/mgmt/'"):                onF5(""),
		onAWS("type: NLB, dns: {domain: Example.Test., apiZone: Z1}"): onAWS("type: network, dns: {domain: example.test, apiZone: Z1}"),
	} {
		if got := mustLoad(t, form); !reflect.DeepEqual(got, mustLoad(t, clean)) {
			t.Errorf("%s: got %s", form, marshal(t, got))
		}
	}
}

func TestEndpointMistakes(t *testing.T) {
	const h, f = "endpoint.haproxy.", "endpoint.f5."
	expectEach(t, []mistakeCase{
		{"endpoint: {aws: {}}", "endpoint.aws", "endpoint.type is kube-vip"},
		{"endpoint: {f5: {}}", "endpoint.f5", "endpoint.type is kube-vip"},
		{"endpoint: {haproxy: {}}", "endpoint.haproxy", "endpoint.type is kube-vip"},
		{"endpoint: {type: awz, host: null}", "endpoint.type", "not a choice"},
		{"endpoint: {type: external, host: null}", "endpoint.host", "is required"},
		{"endpoint: {withdrawDelay: 5s}", "endpoint.withdrawDelay", "does not apply"},
		{"endpoint: {type: external, withdrawDelay: 11m}", "endpoint.withdrawDelay", "out of range"},

		{"endpoint: {type: haproxy, host: null}", "endpoint.host", "is required"},
		{onHAProxy("network: {subnet: 10.30.0.0/24, gateway: 10.30.0.1, addresses: [10.30.0.16/28]}"), "endpoint.host", "outside the balancers' subnet"},
		{onHAProxy("routerId: 256"), h + "routerId", "out of range"},
		{onHAProxy("cpus: -1"), h + "cpus", "out of range"},
		{onHAProxy("memory: 256Mi"), h + "memory", "out of range"},
		{onHAProxy("network: {name: dmz}"), h + "network.subnet", "would inherit"},
		{onHAProxy("network: {dhcp: true}"), h + "network.dhcp", "static addresses"},
		{onHAProxy("network: {addresses: [10.20.0.60-10.20.0.61]}"), h + "network.addresses", "2 and a spare for endpoint.haproxy"},
		{onHAProxy("") + ", controlPlane: {network: {dhcp: true}}", "controlPlane.network.dhcp", "static addresses"},
		{onHAProxy("") + ", network: {addresses: null}", "network.addresses", "static addresses"},
		{onHAProxy("") + ", workerPools: {lb: {}}", "workerPools.lb", "haproxy's VMs"},
		{onHAProxy("") + ", bootstrap: {delivery: plain}", "bootstrap.delivery", "must be sealed"},

		{overlay(onF5(""), "endpoint: {host: api.test}"), "endpoint.host", "needs an IPv4 address"},
		{overlay(onF5(""), "endpoint: {host: 10.20.0.20}"), "endpoint.host", "a VM could be given it"},
		{onF5("server: null"), f + "server", "is required"},
		{onF5("server: 'https://me:hunter2@bigip.test'"), f + "server", "password"},
		{onF5("server: 'http://bigip.test'"), f + "server", "not an https URL"},
		{onF5("password: [hunter2]"), f + "password", "must be text"},
		{onF5("ca: hunter2"), f + "ca", "not a PEM certificate"},
		{onF5("ca: PRIVATE KEY hunter2"), f + "ca", "private key"},
		{onF5("tenant: common"), f + "tenant", "Common is shared"},
		{onF5("tenant: class"), f + "tenant", "reserves"},
		{onF5("tenant: 'a,b'"), f + "tenant", "not a tenant's name"},
		{onF5("tenant: a.b"), f + "tenant", "not a tenant's name"},
		{onF5("syncGroup: pair"), f + "syncGroup", "not a device group"},
		{onF5("timeout: 2h"), f + "timeout", "out of range"},
		{onF5("") + ", name: a.b", "name", "not a name"},
	})
	got := Inspect(with(t, onF5("ca: '[secret]', allowUnverifiedSsl: true")))
	expect(t, got.Problems, Problem{Field: f + "allowUnverifiedSsl", Message: "ca would not be used"})
}

func TestEndpointWarnings(t *testing.T) {
	for patch, want := range map[string]string{
		onF5("allowUnverifiedSsl: true"):                     "endpoint.f5.allowUnverifiedSsl: ",
		onAWS("external: {ingress: [{cidrs: [0.0.0.0/0]}]}"): "endpoint.aws.external.ingress: 0.0.0.0/0",
		onHAProxy("") + ", workerPools: null":                "workerPools: there are no workers, so",
		hosted("stack: a") + ", workerPools: null":           "workerPools: there are no workers and",
	} {
		if got := mustLoad(t, patch).Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
