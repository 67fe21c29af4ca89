package automation

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/stackfile"
)

// scratchIn returns the same stack of the backend with an empty file in dir. Pulumi encrypts there, so that the real file
// is written once, and whole.
func (s *Stack) scratchIn(dir string) (*Stack, error) {
	own := workspace.Project{Name: tokens.PackageName(s.Project.Name), Runtime: workspace.NewProjectRuntimeInfo("go", nil)}
	if backend := s.Project.own.Backend; backend != nil && backend.URL != "" {
		own.Backend = &workspace.ProjectBackend{URL: anchored(backend.URL)}
	}
	text, err := json.Marshal(&own)
	if err != nil {
		return nil, err
	}
	project := Project{Name: s.Project.Name, Root: dir, StackDir: dir, extension: ".yaml", own: own}
	return &Stack{Project: project, Name: s.Name, dir: dir, command: s.command}, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), text, 0o600)
}

// encrypt is a stackfile.Encrypt for a stack from scratchIn.
func (s *Stack) encrypt(ctx context.Context, secrets []string) (map[string]string, stackfile.Encryption, error) {
	keyOf := func(i int) config.Key { return config.MustMakeKey(s.Project.Name, fmt.Sprint("secret", i)) }
	for i, secret := range secrets {
		// Through standard input, since any user can read a command line.
		if _, err := s.run(ctx, strings.NewReader(secret), "config", "set", "--secret", "--raw", keyOf(i).String()); err != nil {
			return nil, stackfile.Encryption{}, err
		}
	}
	file, err := s.file()
	if err != nil {
		return nil, stackfile.Encryption{}, err
	}
	ciphertexts := map[string]string{}
	for i, secret := range secrets {
		value := file.Config[keyOf(i)]
		if !value.Secure() {
			return nil, stackfile.Encryption{}, fmt.Errorf("pulumi has not written its secrets to %s", s.Project.File(s.Name))
		}
		ciphertexts[secret], err = value.Value(config.NopDecrypter)
		if err != nil {
			return nil, stackfile.Encryption{}, err
		}
	}
	return ciphertexts, stackfile.Encryption{
		SecretsProvider: file.SecretsProvider, EncryptedKey: file.EncryptedKey, EncryptionSalt: file.EncryptionSalt,
	}, nil
}
