package state

import (
	"context"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// open finds the project in dir, and names the selected stack if none is given.
func open(ctx context.Context, dir, stack string) (auto.Workspace, string, error) {
	workspace, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(dir))
	if err != nil || stack != "" {
		return workspace, stack, err
	}
	selected, err := workspace.Stack(ctx)
	if err != nil {
		return nil, "", err
	}
	if selected == nil {
		return nil, "", errors.New("no stack is selected; name one with --stack")
	}
	return workspace, selected.Name, nil
}

// Config returns a stack's configuration with its secrets, from the file if one is named.
func Config(ctx context.Context, dir, stack, file string) (map[string]string, error) {
	workspace, stack, err := open(ctx, dir, stack)
	if err != nil {
		return nil, err
	}
	values, err := workspace.GetAllConfigWithOptions(ctx, stack, &auto.GetAllConfigOptions{ShowSecrets: true, ConfigFile: file})
	config := map[string]string{}
	for key, value := range values {
		config[key] = value.Value
	}
	return config, err
}
