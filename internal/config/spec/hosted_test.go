package spec

import "testing"

func hosted(settings string) string {
	return "endpoint: null, controlPlane: {external: {" + settings + "}}"
}

func TestHostedMistakes(t *testing.T) {
	const disabled = "endpoint: {type: disabled, host: null}"
	expectEach(t, []mistakeCase{
		{disabled, ExternalField, "is required"},
		{disabled + ", controlPlane: null", ExternalField, "is required"},
		{"endpoint: {type: haproxy}, controlPlane: {external: {stack: a}}", "endpoint.type", "must be disabled"},
		{"endpoint: null, controlPlane: {externl: {stack: a}}", "controlPlane.externl", "not a known key"},
		{hosted(""), ExternalField, "neither"},
		{hosted("stack: a, kubeconfig: hunter2"), ExternalField, "both"},
		{hosted("kubeconfig: hunter2, output: a"), ExternalField + ".output", "without stack"},
		{hosted("kubeconfig: {token: hunter2}"), ExternalField + ".kubeconfig", "must be text"},
		{hosted("kubeconfig: ' '"), ExternalField + ".kubeconfig", "only white space"},
		{hosted("stack: 'token: hunter2'"), ExternalField + ".stack", "not a stack's name"},
		{hosted("stack: a, timeout: 2d"), ExternalField + ".timeout", "out of range"},
	})
}

func refusals(fields ...string) (problems []Problem) {
	for _, field := range fields {
		problems = append(problems, Problem{field, "does not apply", "remove it"})
	}
	return problems
}

func TestHostedRefusesEachStatedSetting(t *testing.T) {
	got := Inspect(with(t, `endpoint: {type: disabled, port: 0, extraNames: [a], withdrawDelay: 1s, kube-vip: {lvs: false}, keepalived: {},
		haproxy: {routerId: 1, network: {subnet: 10.0.0.0/8}}, aws: {crossZone: false, internal: {subnets: [a]}, healthCheck: {}}, f5: {password: '[secret]'}},
		controlPlane: {external: {stack: a}, replicas: 2, schedulable: false, etcd: {args: {name: a}}},
		serviceAccounts: {issuer: a}, iam: {}, restore: {}`))
	expect(t, got.Problems, refusals("endpoint.host", "endpoint.port", "endpoint.extraNames", "endpoint.withdrawDelay", "endpoint.kube-vip.lvs",
		"endpoint.keepalived", "endpoint.haproxy.routerId", "endpoint.haproxy.network.subnet", "endpoint.aws.internal.subnets",
		"endpoint.aws.crossZone", "endpoint.aws.healthCheck", "endpoint.f5.password", "controlPlane.replicas", "controlPlane.schedulable",
		"controlPlane.etcd.args", "serviceAccounts.issuer", "iam", "restore")...)
}

func TestHostedInGo(t *testing.T) {
	c := mustLoad(t, hosted("stack: a"))
	c.ControlPlane.External = &External{}
	if _, err := c.Prepare(); err != nil {
		t.Errorf("a program may pass the kubeconfig as an input, got %v", err)
	}
	c.Endpoint = Endpoint{Port: 443, AWS: &AWS{CrossZone: new(false), External: &LoadBalancer{}}, F5: &F5{}}
	c.ControlPlane.CPUs = 4
	_, err := c.Prepare()
	expect(t, problemsIn(t, err), refusals("endpoint.port", "endpoint.aws.external", "endpoint.aws.crossZone", "endpoint.f5", "controlPlane.cpus")...)
}
