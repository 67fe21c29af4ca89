package rundir

import (
	"os"
	"testing"
)

func TestRemoveTakesOnlyALab(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := os.WriteFile(dir.path("thesis"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	refusal := dir.Remove()
	if _, err := os.Stat(dir.path("thesis")); refusal == nil || err != nil {
		t.Errorf("somebody's directory: Remove returned %v, and the file %v", refusal, err)
	}

	lab := Dir(dir.path("lab"))
	for _, step := range []func() error{lab.Create, lab.Remove, lab.Remove} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(string(lab)); !os.IsNotExist(err) {
		t.Errorf("the lab's directory is still there: %v", err)
	}
}
