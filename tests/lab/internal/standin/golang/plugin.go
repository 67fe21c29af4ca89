package golang

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/slipway/slipway/tests/lab/internal/cache"
)

// RunPlugin builds a provider or policy pack from source and runs it until the engine hangs up. Like the official
// host it disregards the plugin's runtime options; unlike it, it keeps the binary, to save a link for each instance.
func (*Host) RunPlugin(req *pulumirpc.RunPluginRequest, stream pulumirpc.LanguageRuntime_RunPluginServer) error {
	ctx := stream.Context()
	source := req.GetInfo().GetProgramDirectory()
	binary, err := cachedBinary(source)
	if err != nil {
		return err
	}
	// Held until the plugin has started, so that no other build replaces the binary in between.
	unlock, err := lock(ctx, binary+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if err := build(ctx, source, binary); err != nil {
		return err
	}

	// The two outputs are copied concurrently, and a gRPC stream takes one sender at a time.
	var sending sync.Mutex
	send := func(response *pulumirpc.RunPluginResponse) error {
		sending.Lock()
		defer sending.Unlock()
		return stream.Send(response)
	}
	cmd := command(ctx, req.GetPwd(), binary, req.GetArgs()...)
	cmd.Env = req.GetEnv()
	cmd.Stdout = writer(func(p []byte) error {
		return send(&pulumirpc.RunPluginResponse{Output: &pulumirpc.RunPluginResponse_Stdout{Stdout: p}})
	})
	cmd.Stderr = writer(func(p []byte) error {
		return send(&pulumirpc.RunPluginResponse{Output: &pulumirpc.RunPluginResponse_Stderr{Stderr: p}})
	})
	code, err := exitCode(cmd, unlock)
	if err != nil || code == 0 {
		return err
	}
	return send(&pulumirpc.RunPluginResponse{Output: &pulumirpc.RunPluginResponse_Exitcode{Exitcode: int32(code)}})
}

type writer func([]byte) error

func (w writer) Write(p []byte) (int, error) {
	if err := w(p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func cachedBinary(source string) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "slipway-lab", "go-plugins", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
	return filepath.Join(dir, filepath.Base(source)), os.MkdirAll(dir, 0o755)
}

// lock excludes other hosts as well as this one's other calls. Unlocking twice is harmless.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	return cache.Lock(ctx, path)
}
