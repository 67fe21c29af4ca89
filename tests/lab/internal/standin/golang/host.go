// Package golang stands in for Pulumi's Go language host. It builds and runs programs and plugins, and generates no
// code.
package golang

import (
	"context"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Host is the LanguageRuntime service.
type Host struct {
	pulumirpc.UnimplementedLanguageRuntimeServer

	engine string
	// cancelled ends when the engine asks for running programs to stop.
	cancelled context.Context
	cancel    context.CancelFunc
}

// NewHost returns a host whose programs talk to the engine at the given address.
func NewHost(engine string) *Host {
	ctx, cancel := context.WithCancel(context.Background())
	return &Host{engine: engine, cancelled: ctx, cancel: cancel}
}

// GetPluginInfo reports no version, since the stand-in belongs to no release.
func (*Host) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

// Cancel interrupts programs. Plugins live on, because the engine still has steps to finish.
func (h *Host) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	h.cancel()
	return &emptypb.Empty{}, nil
}
