package components

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/config/spec"
)

// checkKubeconfigSource wants exactly one for an external control plane.
func checkKubeconfigSource(external *External, given pulumi.StringInput) (problems Problems) {
	inSpec := external != nil && (external.Kubeconfig != "" || external.Stack != "")
	switch {
	case external == nil && given != nil:
		problems.Add(spec.ExternalField, "is not set, so ClusterArgs.Kubeconfig would not be used", "set it, if only to an empty value")
	case inSpec && given != nil:
		problems.Add(spec.ExternalField, "names a kubeconfig, and so does ClusterArgs.Kubeconfig", "keep one")
	case external != nil && !inSpec && given == nil:
		problems.Add(spec.ExternalField, "has no kubeconfig", "set its kubeconfig or its stack, or ClusterArgs.Kubeconfig")
	}
	return problems
}

// externalKubeconfig returns it as a secret, wherever it comes from. The provider reads and checks it.
func (f *Foundation) externalKubeconfig(ctx *pulumi.Context, name string, given pulumi.StringInput) (kubeconfig pulumi.StringOutput, err error) {
	external := f.Spec.ControlPlane.External
	switch {
	case external.Stack != "":
		text, err := f.readStack(ctx, name, spec.ExternalField, external.Stack, external.Output)
		if err != nil {
			return kubeconfig, err
		}
		given = pulumi.String(text)
	case external.Kubeconfig == spec.Unknown:
		given = unknown[string]().Untyped().(pulumi.StringOutput)
	case given == nil:
		given = pulumi.String(external.Kubeconfig)
	}
	return pulumi.ToSecret(given.ToStringOutput()).(pulumi.StringOutput), nil
}

// readStack returns another stack's output. field is the block that names the two.
func (f *Foundation) readStack(ctx *pulumi.Context, name, field, stack, key string) (string, error) {
	other, err := pulumi.NewStackReference(ctx, name, &pulumi.StackReferenceArgs{Name: pulumi.String(stack)}, pulumi.Parent(f))
	if err != nil {
		return "", err
	}
	output, err := other.GetOutputDetails(key)
	if err != nil {
		return "", spec.Problems{{Field: field + ".stack", Message: "cannot be read: " + err.Error(), Remedy: "name it as <organization>/<project>/<stack>"}}
	}
	text, _ := output.SecretValue.(string)
	if plain, ok := output.Value.(string); ok {
		text = plain
	}
	if text == "" {
		return "", spec.Problems{{
			Field:   field + ".output",
			Message: fmt.Sprintf("the stack %s has no text by the name %s", stack, key),
			Remedy:  "bring that stack up first, and check that this one can decrypt its secrets",
		}}
	}
	return text, nil
}
