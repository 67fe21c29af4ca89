package components

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway/slipway/internal/provider/wire"
)

const installProvider = "in this program's directory, run `go install github.com/slipway/slipway/cmd/pulumi-resource-slipway`, " +
	"and see that PATH leads to that one"

// afterRevisionCheck holds a resource back until the provider has shown that it is not older than the program. It asks on
// the side, since the provider's settings may wait for resources that the program has yet to declare.
func afterRevisionCheck(ctx *pulumi.Context, provider pulumi.ProviderResource) pulumi.ResourceOption {
	return afterCheck(ctx, func() error { return checkRevision(ctx, provider) })
}

// afterCheck fails a resource if a check fails, which runs on the side.
func afterCheck(ctx *pulumi.Context, check func() error) pulumi.ResourceOption {
	checked, resolve, reject := ctx.NewOutput()
	go func() {
		if err := check(); err != nil {
			reject(err)
			return
		}
		resolve(true)
	}()
	return pulumi.DependsOnInputs(checked.ApplyT(func(any) []pulumi.Resource { return nil }).(pulumi.ResourceArrayOutput))
}

func checkRevision(ctx *pulumi.Context, provider pulumi.ProviderResource) error {
	var answer struct {
		// Revision is 0 in a preview that does not know the provider's settings yet.
		Revision int `pulumi:"revision"`
	}
	if err := ctx.Invoke(wire.RevisionFunction, &struct{}{}, &answer, pulumi.Provider(provider)); err != nil {
		return fmt.Errorf("pulumi-resource-slipway does not give its revision (%w), so it may be older than this program; %s", err, installProvider)
	}
	if answer.Revision != 0 && answer.Revision < wire.Revision {
		return fmt.Errorf("pulumi-resource-slipway has revision %d and this program %d, so it would drop settings; %s",
			answer.Revision, wire.Revision, installProvider)
	}
	return nil
}
