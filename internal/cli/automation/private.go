package automation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/cmdline"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/wire"
)

// WithRecord gives work the same stack in a private directory, with recorded settings in the place of its file. Their secrets
// are encrypted there by the state's secrets provider. That stack runs Slipway's own program, changes nothing that is installed
// in the cluster, and waits for no lock.
func (s *Stack) WithRecord(ctx context.Context, settings kit.Settings, work func(*Stack) error) (err error) {
	dir, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	private, err := s.privateIn(ctx, dir)
	if err != nil {
		return err
	}
	draft, err := stackfile.DraftOf(settings)
	if err != nil {
		return err
	}
	file := private.Project.File(s.Name)
	text, err := draft.Render(file, func(secrets []string) (map[string]string, stackfile.Encryption, error) {
		return private.encrypt(ctx, secrets)
	})
	if err != nil {
		return err
	}
	if err := os.WriteFile(file, text, 0o600); err != nil {
		return err
	}
	return work(private)
}

// checkRemovesOnlyMachines refuses a repair if the state has more than the record accounts for. Either an update has failed
// while it deleted, which comes last, or a program of the user's own has made resources before it could record that it ran.
func checkRemovesOnlyMachines(steps []Step) error {
	for _, step := range steps {
		if step.Op == apitype.OpDelete && !step.IsOfAMachine() && !isOwnType(step.Type) {
			return fmt.Errorf("a repair would remove %s, which the stack's state has and the settings last applied do not; "+
				"run `slipway up`, which also rebuilds what is gone", step.Subject)
		}
	}
	return nil
}

func (s *Stack) privateIn(ctx context.Context, dir string) (*Stack, error) {
	private, err := s.scratchIn(dir)
	if err != nil {
		return nil, err
	}
	// A path in the settings, such as an OVA's or that of the backups, starts where it does in any update.
	private.Project.Root, private.Report, private.onRecord = s.Project.Root, s.Report, true
	namesAFile := func(variable string) bool { return strings.HasPrefix(variable, cmdline.ConfigFileVariable+"=") }
	private.command = &command{
		PulumiCommand: s.command.PulumiCommand, environment: slices.DeleteFunc(slices.Clone(s.command.environment), namesAFile),
	}

	project := private.Project.own
	project.Main = s.Project.Root
	project.Plugins, err = s.linkPrivatePlugins()
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(&project)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), text, 0o600); err != nil {
		return nil, err
	}
	local, err := auto.NewLocalWorkspace(ctx, auto.WorkDir(dir), auto.Pulumi(private.command))
	if err != nil {
		return nil, plain(err)
	}
	private.auto, err = auto.SelectStack(ctx, s.Name, unselecting{local})
	return private, err
}

// linkPrivatePlugins keeps them apart from the others, whose directory is on the PATH of a program of one's own.
func (s *Stack) linkPrivatePlugins() (*workspace.Plugins, error) {
	executable, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(s.dir, "repair")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	plugins := &workspace.Plugins{Providers: []workspace.PluginOptions{{Name: wire.Package, Path: dir}, {Name: kubernetesPackage, Path: dir}}}
	return plugins, errors.Join(link(executable, program(dir, ProviderName)), link(executable, program(dir, FrozenKubernetesName)))
}

// unselecting leaves no note in Pulumi's home, which keeps one for ever for each directory in which a stack is selected.
// Every command names its stack.
type unselecting struct{ auto.Workspace }

func (unselecting) SelectStack(context.Context, string) error { return nil }

// ExportWithoutFile is Export whatever the stack's file holds.
func (s *Stack) ExportWithoutFile(ctx context.Context) (exported json.RawMessage, err error) {
	export := func(private *Stack) (err error) {
		exported, err = private.Export(ctx)
		return err
	}
	err = s.WithRecord(ctx, kit.Settings{}, export)
	if err == nil || !strings.Contains(err.Error(), emptySidecar) {
		return exported, err
	}
	// A run was killed since the stack was opened.
	if _, err := selectStack(ctx, s.Name, s.auto.Workspace()); err != nil {
		return nil, plain(err)
	}
	err = s.WithRecord(ctx, kit.Settings{}, export)
	return exported, err
}
