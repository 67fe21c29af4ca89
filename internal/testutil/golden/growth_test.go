package golden

import (
	"os"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

type verdict struct {
	testing.TB
	failed bool
}

func (v *verdict) Errorf(string, ...any) { v.failed = true }

func TestUpdatingAddsAPromiseAndWithdrawsNone(t *testing.T) {
	t.Chdir(t.TempDir())
	before := *update
	t.Cleanup(func() { *update = before })
	*update = true
	CheckGrowth(t, "promises", []string{"b", "a"})
	v := &verdict{TB: t}
	CheckGrowth(v, "promises", []string{"a", "c"})
	kept, err := os.ReadFile("testdata/promises")
	must.Succeed(t, err)
	if !v.failed || string(kept) != "a\nb\nc\n" {
		t.Errorf("failed: %t, and the file has %q", v.failed, kept)
	}
}
