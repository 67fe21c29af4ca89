package automation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	pulumiworkspace "github.com/pulumi/pulumi/pkg/v3/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/esc"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/escenv"
	"github.com/slipway/slipway/internal/config/stackfile"
)

// processVariables keeps what one stack's environment puts in this process from another stack's operation.
var processVariables sync.RWMutex

// Config is what the program gets: the stack file's, the project's and ESC's, with the secrets.
func (s *Stack) Config(ctx context.Context) (map[string]string, error) {
	config, _, err := s.readConfig(ctx)
	return config, err
}

func (s *Stack) readConfig(ctx context.Context) (_ map[string]string, clusterIsSecret bool, _ error) {
	values, err := s.auto.GetAllConfigWithOptions(ctx, &auto.GetAllConfigOptions{ShowSecrets: true})
	config := map[string]string{}
	for key, value := range values {
		config[key] = value.Value
	}
	return config, values[stackfile.ClusterKey].Secret, s.configError(err)
}

// WithSettings gives work the Config, and meanwhile gives this process the variables of the stack's ESC environments.
// Pulumi sets those for the programs that it starts, but the program and the preflight run here.
func (s *Stack) WithSettings(ctx context.Context, work func(config map[string]string) error) error {
	return s.withSettings(ctx, func(given settings) error { return work(given.config) })
}

type settings struct {
	config          map[string]string
	clusterIsSecret bool
	// opened is nil for a stack without ESC environments.
	opened *esc.Environment
}

func (s *Stack) withSettings(ctx context.Context, work func(settings) error) error {
	config, clusterIsSecret, err := s.readConfig(ctx)
	if err != nil {
		return err
	}
	file, err := s.file()
	if err != nil {
		return err
	}
	if len(file.EnvironmentBytes()) == 0 {
		processVariables.RLock()
		defer processVariables.RUnlock()
		return work(settings{config, clusterIsSecret, nil})
	}
	opened, err := escenv.Open(ctx, file.Environment, func(name string) (string, error) { return s.command.openImport(ctx, s.dir, s.Name, name) })
	if err != nil {
		return err
	}
	return withVariables(opened, func() error { return work(settings{config, clusterIsSecret, opened}) })
}

// WithCluster is WithSettings for work that reads slipway:cluster. The key is merged over the files that it extends,
// and work's error names the file of each setting in it. Other work does without, so a broken file does not stop it.
func (s *Stack) WithCluster(ctx context.Context, work func(config map[string]string, merged stackfile.Merged) error) error {
	return s.withCluster(ctx, func(given settings, merged stackfile.Merged) error { return work(given.config, merged) })
}

func (s *Stack) withCluster(ctx context.Context, work func(settings, stackfile.Merged) error) error {
	return s.withSettings(ctx, func(given settings) error {
		path, stated := s.Project.File(s.Name), given.config[stackfile.ClusterKey]
		merged, problems := stackfile.Merge(path, stated)
		if len(problems) > 0 {
			return problems
		}
		if stated != "" {
			given.config[stackfile.ClusterKey] = merged.Text
		}
		return merged.LocateError(work(given, merged))
	})
}

func withVariables(opened *esc.Environment, work func() error) (err error) {
	dir, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	variables := map[string]string{}
	for name, value := range opened.GetEnvironmentVariables() {
		if !opened.Properties["environmentVariables"].Value.(map[string]esc.Value)[name].Unknown {
			variables[name] = value.ToString(false)
		}
	}
	for name, content := range opened.GetTemporaryFiles() {
		variables[name] = filepath.Join(dir, digest(name))
		if err := os.WriteFile(variables[name], []byte(content.ToString(false)), 0o600); err != nil {
			return err
		}
	}

	processVariables.Lock()
	defer processVariables.Unlock()
	for name, value := range variables {
		former, wasSet := os.LookupEnv(name)
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting ESC's variable %q: %w", name, err)
		}
		defer func() {
			if wasSet {
				err = errors.Join(err, os.Setenv(name, former))
			} else {
				err = errors.Join(err, os.Unsetenv(name))
			}
		}()
	}
	return work()
}

// FileError says why the stack's file cannot be loaded.
type FileError struct{ Cause error }

func (e FileError) Error() string { return e.Cause.Error() }
func (e FileError) Unwrap() error { return e.Cause }

// configError is for a command that loads the stack file. What Pulumi says of a broken one names neither the file nor a remedy.
func (s *Stack) configError(err error) error {
	if err == nil {
		return nil
	}
	_, unloadable := s.file()
	return cmp.Or(unloadable, plain(err))
}

// file reads the stack's own, which is empty if there is none.
func (s *Stack) file() (*workspace.ProjectStack, error) {
	path := s.Project.File(s.Name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &workspace.ProjectStack{}, nil
	} else if err != nil {
		return nil, err
	}
	file, err := workspace.LoadProjectStackBytes(nil, &s.Project.own, bytes.TrimPrefix(data, []byte("\ufeff")), path, encoding.YAML)
	if err != nil {
		// The loader's words may quote a password.
		return nil, FileError{cmp.Or(s.CheckLayout(), fmt.Errorf("%s cannot be loaded; `slipway validate` on that file says why", path))}
	}
	return file, nil
}

// Inherit adds to a stack file's settings those of the project and of ESC, as Pulumi would. Only ESC needs the CLI, and
// a login. If it cannot be opened, warn hears why, and the file keeps its Environment.
func (p Project) Inherit(ctx context.Context, file *workspace.ProjectStack, warn func(error)) error {
	var inherited esc.Value
	if len(file.EnvironmentBytes()) > 0 {
		cli := &command{environment: newEnvironment()}
		opened, err := escenv.Open(ctx, file.Environment, func(name string) (string, error) { return cli.openImport(ctx, p.Root, "", name) })
		if err != nil {
			warn(err)
		} else {
			inherited, file.Environment = opened.Properties["pulumiConfig"], nil
		}
	}
	if file.Config == nil {
		file.Config = config.Map{}
	}
	// A secret stays marked as one, and is never shown.
	return pulumiworkspace.ApplyProjectConfig(ctx, "", &p.own, inherited, file.Config, config.NopEncrypter, nil)
}

// SettingsForBackup returns today's settings, for a stack whose state does not hold those that were last applied.
func (s *Stack) SettingsForBackup(ctx context.Context) (kit.Settings, error) {
	all, err := s.auto.GetAllConfigWithOptions(ctx, &auto.GetAllConfigOptions{ShowSecrets: true})
	if err != nil {
		return kit.Settings{}, s.configError(err)
	}
	values := map[string]stackfile.Value{}
	for key, value := range all {
		values[key] = stackfile.Value{Text: value.Value, Secret: value.Secret}
	}
	config, err := stackfile.ForBackup(s.Project.File(s.Name), values)
	return kit.Settings{Project: s.Project.Name, Stack: path.Base(s.Name), OwnProgram: s.Project.HasOwnProgram(), Config: config}, err
}
