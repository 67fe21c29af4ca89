package automation

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// A file backend replaces the state in one move, but first rewrites a file of attributes beside it in place. A kill
// can leave that empty, and Pulumi then reads no state. It does not need the file, and neither does a live writer.
const emptySidecar = "failed to load checkpoint: EOF"

// selectStack also finds a stack whose last run was killed at that moment.
func selectStack(ctx context.Context, name string, workspace auto.Workspace) (auto.Stack, error) {
	stack, err := auto.SelectStack(ctx, name, workspace)
	if err == nil || !strings.Contains(plain(err).Error(), emptySidecar) {
		return stack, err
	}
	who, whoErr := workspace.WhoAmIDetails(ctx)
	dir, isFile := backendDir(who.URL)
	if whoErr != nil || !isFile {
		return stack, err
	}
	if dropErr := dropEmptySidecars(dir, name); dropErr != nil {
		return stack, failure(fmt.Sprintf("%v; delete the empty .attrs file beside the stack's state: %v", plain(err), dropErr))
	}
	return auto.SelectStack(ctx, name, workspace)
}

func dropEmptySidecars(backend, stack string) error {
	return filepath.WalkDir(filepath.Join(backend, ".pulumi", "stacks"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(entry.Name(), path.Base(stack)+".json.") || filepath.Ext(file) != ".attrs" {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Size() > 0 {
			return err
		}
		return os.Remove(file)
	})
}
