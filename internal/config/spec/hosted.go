package spec

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// External says where the kubeconfig of a control plane that is not Slipway's comes from.
type External struct {
	// Kubeconfig is an administrator's. It or Stack is required.
	Kubeconfig Text `json:"kubeconfig,omitempty" change:"inPlace"`
	// Stack is the Pulumi stack that exports the kubeconfig, as organization/project/stack.
	Stack string `json:"stack,omitempty" plain:"true" change:"inPlace"`
	// Output is the name of that export. It defaults to kubeconfig.
	Output string `json:"output,omitempty" plain:"true" change:"inPlace"`
	// Timeout is how long to wait for the API before the first node joins, 1d at most.
	Timeout Duration `json:"timeout,omitzero" change:"inPlace"`
}

const (
	// ExternalField is the path of the block for a control plane that something else runs.
	ExternalField = "controlPlane.external"
	// KubeconfigField is the path of an external control plane's kubeconfig.
	KubeconfigField = ExternalField + ".kubeconfig"
)

// hosting checks that an external control plane and the endpoint type disabled come together, and refuses
// what they exclude. It returns the cluster without those settings, so that no other rule reads them.
func (k *checker) hosting(c Cluster) Cluster {
	disabled := c.Endpoint.Traits().Hosted
	switch {
	case disabled && !c.IsHosted():
		k.fail(ExternalField, "is required, because endpoint.type is disabled",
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
		c.Endpoint = HostedEndpoint()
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
		k.conflict(ExternalField, "has both kubeconfig and stack", "keep one")
	case e.Kubeconfig == "" && e.Stack == "" && k.stated[ExternalField] && k.sound(ExternalField, ExternalField+".stack"):
		// Only a Go program has a third way, a Pulumi input.
		k.fail(ExternalField, "has neither kubeconfig nor stack",
			"name the stack that exports the kubeconfig, or run `pulumi config set --path --secret cluster.controlPlane.external.kubeconfig`")
	case e.Output != "" && e.Stack == "" && k.sound(ExternalField+".stack"):
		k.fail(ExternalField+".output", "does not apply without stack", "remove it, or name the stack that has this output")
	}
	if e.Kubeconfig != "" && strings.TrimSpace(string(e.Kubeconfig)) == "" {
		k.fail(ExternalField+".kubeconfig", "holds only white space", "give the whole text of an administrator's kubeconfig")
	}
	k.kubeconfig(ExternalField+".kubeconfig", e.Kubeconfig)
	if e.Stack != "" && !stackName.MatchString(e.Stack) {
		k.fail(ExternalField+".stack", "is not a stack's name", "write it like organization/project/stack")
	}
	k.duration(ExternalField+".timeout", e.Timeout, time.Second, day)
}
