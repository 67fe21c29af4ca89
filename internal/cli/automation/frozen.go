package automation

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	host "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway/slipway/internal/clients/wait"
)

// In a repair this executable takes the place of the Kubernetes plugin, and leaves each Helm release and object as the state has it.
// The real plugin loads every chart, which may be gone or newer by now. Pulumi's --exclude would not do: it also keeps all that an
// excluded resource depends on from being deleted, and an add-on depends on every node.

const kubernetesPackage = "kubernetes"

// FrozenKubernetesName is the name under which Pulumi then starts this executable.
const FrozenKubernetesName = "pulumi-resource-" + kubernetesPackage

// ServeFrozenKubernetes returns when the engine has ended.
func ServeFrozenKubernetes(ctx context.Context) error {
	serving, stop := wait.WhileParentLives(ctx)
	defer stop()
	return host.MainContext(serving, kubernetesPackage, func(*host.HostClient) (pulumirpc.ResourceProviderServer, error) {
		return frozen{}, nil
	})
}

type frozen struct {
	pulumirpc.UnimplementedResourceProviderServer
}

// GetPluginInfo gives a version at which the engine warns of none that a program asks for.
func (frozen) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "4.999.0"}, nil
}

func (frozen) DiffConfig(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
}

func (frozen) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, nil
}

// Check gives the old inputs back, since the engine stores what it gets even if nothing differs.
func (frozen) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	if len(req.GetOlds().GetFields()) == 0 {
		return nil, refuseInRepair("install", req.GetUrn())
	}
	return &pulumirpc.CheckResponse{Inputs: req.GetOlds()}, nil
}

func (frozen) Diff(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
}

// Update is called, although nothing differs, for a resource whose last change has failed.
func (frozen) Update(_ context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	return nil, refuseInRepair("retry the failed change to", req.GetUrn())
}

func (frozen) Delete(_ context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return nil, refuseInRepair("remove", req.GetUrn())
}

func (frozen) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func refuseInRepair(verb, urn string) error {
	return fmt.Errorf("a repair does not %s the %s %s; run `slipway up`", verb, resource.URN(urn).Type().Name(), resource.URN(urn).Name())
}
