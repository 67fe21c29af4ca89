package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/state"
)

// Lost is a stack whose file or state may be gone, or no longer open.
type Lost struct {
	// Records are what the backend has of it, without their secrets.
	Records state.Records
	// HasFile says that the user's own file is there, with settings.
	HasFile bool

	stack     *Stack
	workspace auto.Workspace
	inBackend bool
}

// FindLost sees what is left of a stack. It changes nothing in the project or the backend.
func FindLost(ctx context.Context, project Project, name string) (*Lost, error) {
	s, err := newStack(ctx, project, name)
	if err != nil {
		return nil, err
	}
	lost := &Lost{stack: s}
	lost.HasFile, err = project.HasSettings(s.Name)
	if err != nil {
		return nil, err
	}
	lost.workspace, err = s.workspace(ctx)
	if err != nil {
		return nil, err
	}
	s.auto, err = selectStack(ctx, s.Name, lost.workspace)
	if auto.IsSelectStack404Error(err) {
		return lost, nil
	} else if err != nil {
		return nil, plain(err)
	}
	exported, _, err := s.exportEncrypted(ctx)
	if err != nil {
		return nil, err
	}
	lost.inBackend = true
	lost.Records, err = state.Read(exported)
	return lost, err
}

// HasSettings is false for a stack without a file, and for the file that `pulumi stack init` writes.
func (p Project) HasSettings(stack string) (bool, error) {
	s := &Stack{Project: p, Name: stack}
	// A file whose settings Pulumi would overlook is not one to write over.
	if err := s.CheckLayout(); err != nil {
		return false, err
	}
	file, err := s.file()
	if err != nil {
		return false, err
	}
	return len(file.Config) > 0 || len(file.EnvironmentBytes()) > 0, nil
}

// Name is the one that FindLost was given, or has chosen.
func (l *Lost) Name() string { return l.stack.Name }

// Restore gives the stack a file that can be decrypted, and a place in the backend. The settings are a backup's, or empty.
// secretsProvider may be empty. The notes say what it has done.
func (l *Lost) Restore(ctx context.Context, settings kit.Settings, secretsProvider string) (_ *Stack, notes []string, err error) {
	s, path := l.stack, l.stack.Project.File(l.stack.Name)
	if l.HasFile {
		notes, err = l.useFile(ctx, settings, secretsProvider)
	} else {
		notes, err = []string{"Wrote " + path + "."}, l.writeNewFile(ctx, settings, secretsProvider)
	}
	if err != nil {
		return nil, nil, err
	}
	s.auto, err = auto.SelectStack(ctx, s.Name, l.workspace)
	if err != nil {
		return nil, nil, plain(err)
	}
	if _, err := s.Export(ctx); err != nil {
		return nil, nil, l.stateIsShut(err)
	}
	return s, notes, nil
}

func (l *Lost) stateIsShut(cause error) error {
	return fmt.Errorf("the backend has a stack %s whose secrets provider does not work: %w\n"+
		"If its passphrase or key is lost, recover under another name with --stack, or in another backend", l.stack.Name, cause)
}

func (l *Lost) writeNewFile(ctx context.Context, settings kit.Settings, secretsProvider string) error {
	draft, err := stackfile.DraftOf(settings)
	if err != nil {
		return err
	}
	text, err := l.render(ctx, draft, secretsProvider)
	if err != nil {
		return err
	}
	path := l.stack.Project.File(l.stack.Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	// Only plain `pulumi` needs the project's file, and `slipway init` does without it too where it cannot be written.
	_ = l.stack.Project.Write()
	return writeWhole(path, text)
}

// useFile encrypts the user's file anew only if a secrets provider is named, since a mistyped passphrase looks like a lost one.
func (l *Lost) useFile(ctx context.Context, settings kit.Settings, secretsProvider string) (notes []string, _ error) {
	path := l.stack.Project.File(l.stack.Name)
	failure := l.tryFile(ctx)
	switch {
	case failure == nil:
		return []string{"Using your " + path + ", with its settings and its secrets provider."}, nil
	case ctx.Err() != nil:
		return nil, failure
	case secretsProvider == "":
		return nil, fmt.Errorf("%s cannot be opened: %w\nIf its passphrase or key is lost, name a new one with --secrets-provider, "+
			"as in `--secrets-provider passphrase`. Its secrets then come from the backup, and a copy of it is kept", path, failure)
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	draft, err := stackfile.WithSecretsFrom(old, settings)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be opened (%w), and %w", path, failure, err)
	}
	text, err := l.render(ctx, draft, secretsProvider)
	if err != nil {
		return nil, err
	}
	// The name follows the content, so no copy takes the place of another.
	copied := path + "." + digest(string(old)) + ".old"
	if err := writeWhole(copied, old); err != nil {
		return nil, err
	}
	note := fmt.Sprintf("Using your %s, which could not be decrypted. Its secrets are now the backup's, and it is kept as it was in %s.",
		path, filepath.Base(copied))
	return []string{note}, writeWhole(path, text)
}

func (l *Lost) tryFile(ctx context.Context) (err error) {
	s := l.stack
	if !l.inBackend {
		if err := s.create(ctx, l.workspace); err != nil {
			return err
		}
		l.inBackend = true
	}
	_, err = s.Config(ctx)
	return err
}

// writeWhole leaves no part of a file under its name.
func writeWhole(path string, text []byte) error {
	draft := path + ".partial"
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func (l *Lost) render(ctx context.Context, draft *stackfile.Draft, secretsProvider string) (_ []byte, err error) {
	s := l.stack
	dir, err := os.MkdirTemp("", "slipway-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	scratch, err := s.scratchIn(dir)
	if err != nil {
		return nil, err
	}
	file, err := s.file()
	if err != nil {
		return nil, err
	}
	if !l.inBackend {
		secretsProvider = cmp.Or(secretsProvider, secretsProviderOf(file), "default")
		if _, err := scratch.run(ctx, nil, "stack", "init", "--no-select", "--secrets-provider", secretsProvider); err != nil {
			return nil, err
		}
	}
	text, err := draft.Render(s.Project.File(s.Name), func(secrets []string) (map[string]string, stackfile.Encryption, error) {
		return scratch.encrypt(ctx, secrets)
	})
	if err != nil && l.inBackend {
		return nil, l.stateIsShut(err)
	}
	return text, err
}
