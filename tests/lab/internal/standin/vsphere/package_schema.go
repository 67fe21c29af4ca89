package vsphere

import (
	"context"
	_ "embed"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

//go:embed package_schema.json
var packageSchema string

// GetSchema describes the folder and the datacenter, since a YAML program can use only what a schema has.
func (*Provider) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	return &pulumirpc.GetSchemaResponse{Schema: packageSchema}, nil
}
