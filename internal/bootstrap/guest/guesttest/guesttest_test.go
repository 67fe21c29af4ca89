package guesttest

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAScriptStaysInsideTheGuest(t *testing.T) {
	g, outside := New(t), t.TempDir()
	kept := filepath.Join(outside, "kept")
	g.check(os.WriteFile(kept, nil, 0o600))
	g.Write("script", "set -e; rm -f "+kept+"; mkdir -p "+outside+"; echo text >"+kept+"; ! command -v ip")
	if output, err := g.Start("script").Wait(); err != nil {
		t.Fatal(output, err)
	}
	if data, err := os.ReadFile(kept); err != nil || len(data) > 0 || g.Read("root"+kept) != "text\n" {
		t.Errorf("the file outside holds %q, %v", data, err)
	}
}

func TestARelativePathAfterACdStaysInsideTheGuest(t *testing.T) {
	g, outside := New(t), t.TempDir()
	g.Write("script", "set -e; mkdir -p "+outside+"; cd /; echo text >."+outside+"/note")
	if output, err := g.Start("script").Wait(); err != nil {
		t.Fatal(output, err)
	}
	if left, err := os.ReadDir(outside); err != nil || len(left) > 0 || g.Read("root"+outside+"/note") != "text\n" {
		t.Errorf("outside there is %v, %v", left, err)
	}
}
