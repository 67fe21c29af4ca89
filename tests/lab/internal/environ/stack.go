//go:build linux

package environ

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

const stackTimeout = 2 * time.Minute

// SyncStack creates and selects the lab's stack if it is missing, and brings the kubeconfig up to date with it.
func (e *Environ) SyncStack(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(e.checkout, "Pulumi.yaml")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stackTimeout)
	defer cancel()
	unlock, err := cache.Lock(ctx, e.dir.PulumiState()+".lock")
	if err != nil {
		return err
	}
	defer unlock()

	statePath := filepath.Join(e.dir.PulumiState(), ".pulumi", "stacks", site.Project, site.Stack+".json")
	state, err := os.Stat(statePath)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := e.pulumi(ctx, "stack", "select", "--create", site.Stack); err != nil {
			return err
		}
		state, err = os.Stat(statePath)
		if err != nil {
			return err
		}
		return e.writeKubeconfig("", state.ModTime())
	}
	if err != nil {
		return err
	}
	if current, err := os.Stat(e.dir.Kubeconfig()); err == nil && current.ModTime().Equal(state.ModTime()) {
		return nil
	}
	raw, err := e.pulumi(ctx, "stack", "output", "--stack", site.Stack, "--show-secrets", "--json")
	if err != nil {
		return err
	}
	var outputs struct{ Kubeconfig string }
	if err := json.Unmarshal(raw, &outputs); err != nil {
		return err
	}
	return e.writeKubeconfig(outputs.Kubeconfig, state.ModTime())
}

// writeKubeconfig dates the file like the state that it came from, so a change during the export is not missed.
func (e *Environ) writeKubeconfig(content string, asOf time.Time) error {
	next := e.dir.Kubeconfig() + ".new"
	if err := os.WriteFile(next, []byte(content), 0o600); err != nil {
		return err
	}
	if err := os.Chtimes(next, asOf, asOf); err != nil {
		return err
	}
	return os.Rename(next, e.dir.Kubeconfig())
}
