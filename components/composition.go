package components

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// composition is what the ledger learns of a cluster's parts.
type composition struct{ holdings pulumi.Input }

func (*Foundation) compose(*pulumi.Context, string) *composition {
	return &composition{holdings: pulumi.Map{}}
}
