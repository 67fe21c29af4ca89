package golang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/constant"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/executable"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Run builds the program, unless the project names a binary, and runs it to its end.
func (h *Host) Run(ctx context.Context, req *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	env, err := h.environment(req)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "pulumi-go-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	program, err := prepare(ctx, req.GetInfo(), scratch)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.cancelled, cancel)()

	cmd := command(ctx, req.GetPwd(), program)
	cmd.Env = env
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	switch code, err := exitCode(cmd, func() {}); {
	case err != nil:
		return &pulumirpc.RunResponse{Error: err.Error()}, nil
	case code == constant.ExitStatusLoggedError:
		return &pulumirpc.RunResponse{Bail: true}, nil
	case code != 0:
		return &pulumirpc.RunResponse{Error: fmt.Sprintf("the program ended with exit code %d", code)}, nil
	}
	return &pulumirpc.RunResponse{}, nil
}

// prepare returns the executable that the project's runtime options ask for.
func prepare(ctx context.Context, info *pulumirpc.ProgramInfo, scratch string) (string, error) {
	var options struct{ Binary, BuildTarget string }
	if info.GetOptions() != nil {
		raw, err := info.GetOptions().MarshalJSON()
		if err != nil {
			return "", err
		}
		if err := json.Unmarshal(raw, &options); err != nil {
			return "", fmt.Errorf("runtime options: %w", err)
		}
	}
	switch {
	case options.Binary != "" && options.BuildTarget != "":
		return "", errors.New("the runtime options binary and buildTarget exclude each other")
	case options.Binary != "":
		return executable.FindExecutable(options.Binary)
	case options.BuildTarget == "":
		options.BuildTarget = filepath.Join(scratch, "program")
	}
	// Left relative on purpose: the official host cannot run a target without a slash either.
	return options.BuildTarget, build(ctx, info.GetProgramDirectory(), options.BuildTarget)
}

// environment is how the SDK inside the program learns about the stack and finds the engine.
func (h *Host) environment(req *pulumirpc.RunRequest) ([]string, error) {
	var config []byte
	if req.GetConfig() != nil {
		var err error
		config, err = json.Marshal(req.GetConfig())
		if err != nil {
			return nil, err
		}
	}
	secretKeys, err := json.Marshal(append([]string{}, req.GetConfigSecretKeys()...))
	if err != nil {
		return nil, err
	}

	env := os.Environ()
	for name, value := range map[string]string{
		"PULUMI_ORGANIZATION":       req.GetOrganization(),
		"PULUMI_PROJECT":            req.GetProject(),
		"PULUMI_ROOT_DIRECTORY":     req.GetInfo().GetRootDirectory(),
		"PULUMI_STACK":              req.GetStack(),
		"PULUMI_CONFIG":             string(config),
		"PULUMI_CONFIG_SECRET_KEYS": string(secretKeys),
		"PULUMI_DRY_RUN":            strconv.FormatBool(req.GetDryRun()),
		"PULUMI_PARALLEL":           strconv.Itoa(int(req.GetParallel())),
		"PULUMI_MONITOR":            req.GetMonitorAddress(),
		"PULUMI_ENGINE":             h.engine,
	} {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}
