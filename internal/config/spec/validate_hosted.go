package spec

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	externalField = "controlPlane.external"
	// KubeconfigField is the path of an external control plane's kubeconfig.
	KubeconfigField = externalField + ".kubeconfig"
)

// hosting checks that an external control plane and the endpoint type disabled come together, and refuses
// what they exclude. It returns the cluster without those settings, so that no other rule reads them.
func (k *checker) hosting(c Cluster) Cluster {
	disabled := c.Endpoint.Type == EndpointDisabled
	switch {
	case disabled && !c.IsHosted():
		k.fail(externalField, "is required, because endpoint.type is disabled",
			"give controlPlane.external a kubeconfig or a stack, or choose another endpoint.type for a control plane of your own")
	case c.IsHosted() && !disabled:
		k.fail("endpoint.type", "must be disabled, because controlPlane.external has an address of its own", "write disabled, or remove the block endpoint, or controlPlane.external")
	}
	if disabled {
		for _, field := range k.givenIn("endpoint", reflect.ValueOf(c.Endpoint), "type") {
			k.refuse(field, "does not apply, because endpoint.type is disabled", "remove it; the address comes from the external control plane's kubeconfig")
		}
	}
	if disabled || c.IsHosted() {
		c.Endpoint = Endpoint{Type: EndpointDisabled}
	}
	if !c.IsHosted() {
		return c
	}
	k.external(*c.ControlPlane.External)
	excluded := slices.Concat(
		k.givenIn("controlPlane", reflect.ValueOf(c.ControlPlane), "external"),
		k.given("serviceAccounts", reflect.ValueOf(c.ServiceAccounts)),
	)
	if c.IAM != nil || k.stated["iam"] {
		excluded = append(excluded, "iam")
	}
	if c.Restore != nil || k.stated["restore"] {
		excluded = append(excluded, "restore")
	}
	for _, field := range excluded {
		k.refuse(field, "does not apply, because controlPlane.external is set", "remove it; it is a matter for whatever runs the control plane")
	}
	c.ControlPlane = ControlPlane{External: c.ControlPlane.External}
	c.ServiceAccounts, c.IAM, c.Restore = ServiceAccounts{}, nil, nil
	return c
}

var stackName = regexp.MustCompile(`^[\w.-]+(/[\w.-]+){0,2}$`)

// external shows no value, since a kubeconfig may have been pasted under the wrong key.
func (k *checker) external(e External) {
	switch {
	case e.Kubeconfig != "" && e.Stack != "":
		k.conflict(externalField, "has both kubeconfig and stack", "keep one")
	case e.Kubeconfig == "" && e.Stack == "" && k.stated[externalField] && k.sound(externalField, externalField+".stack"):
		// Only a Go program has a third way, a Pulumi input.
		k.fail(externalField, "has neither kubeconfig nor stack",
			"name the stack that exports the kubeconfig, or run `pulumi config set --path --secret cluster.controlPlane.external.kubeconfig`")
	case e.Output != "" && e.Stack == "" && k.sound(externalField+".stack"):
		k.fail(externalField+".output", "does not apply without stack", "remove it, or name the stack that has this output")
	}
	if e.Kubeconfig != "" && strings.TrimSpace(string(e.Kubeconfig)) == "" {
		k.fail(externalField+".kubeconfig", "holds only white space", "give the whole text of an administrator's kubeconfig")
	}
	k.kubeconfig(externalField+".kubeconfig", e.Kubeconfig)
	if e.Stack != "" && !stackName.MatchString(e.Stack) {
		k.fail(externalField+".stack", "is not a stack's name", "write it like organization/project/stack")
	}
	k.duration(externalField+".timeout", e.Timeout, time.Second, day)
}
