package automation

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"

	"github.com/slipway/slipway/internal/testutil/must"
)

func TestOnlyTheStacksEmptySidecarsAreDropped(t *testing.T) {
	backend := t.TempDir()
	dir := filepath.Join(backend, ".pulumi", "stacks", "slipway")
	must.Succeed(t, os.MkdirAll(dir, 0o700))
	files := []struct {
		name, content string
		stays         bool
	}{
		{"dev.json.attrs", "", false}, {"dev.json.gz.attrs", "", false},
		{"dev.json", "", true}, {"dev.json.bak", "", true}, {"dev.json.bak.attrs", "{}", true}, {"dev2.json.attrs", "", true},
	}
	for _, file := range files {
		must.Succeed(t, os.WriteFile(filepath.Join(dir, file.name), []byte(file.content), 0o600))
	}
	must.Succeed(t, dropEmptySidecars(backend, "organization/slipway/dev"))
	for _, file := range files {
		if _, err := os.Stat(filepath.Join(dir, file.name)); (err == nil) != file.stays {
			t.Errorf("%s: should stay: %t, got %v", file.name, file.stays, err)
		}
	}
}

// damaged is a workspace whose stacks all have an empty sidecar.
type damaged struct {
	auto.Workspace
	url string
}

func (damaged) SelectStack(context.Context, string) error { return failure(emptySidecar) }

func (d damaged) WhoAmIDetails(context.Context) (auto.WhoAmIResult, error) {
	return auto.WhoAmIResult{URL: d.url}, nil
}

func TestASidecarThatCannotBeDroppedGetsItsRemedy(t *testing.T) {
	_, err := selectStack(t.Context(), "dev", damaged{url: "file://" + filepath.Join(t.TempDir(), "absent")})
	must.Fail(t, plain(err), emptySidecar+"; delete the empty .attrs file")
}
