package golden

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// CheckGrowth is Check for a set of promises. -update adds lines and never removes one.
func CheckGrowth(t testing.TB, name string, lines []string) {
	t.Helper()
	// Check reports a file that cannot be read.
	promised, _ := os.ReadFile(filepath.Join("testdata", name))
	all := slices.Clone(lines)
	for line := range strings.Lines(string(promised)) {
		line = strings.TrimSpace(line)
		if !slices.Contains(lines, line) {
			t.Errorf("users may rely on this, so it must stay: %s", line)
			all = append(all, line)
		}
	}
	slices.Sort(all)
	Check(t, name, []byte(strings.Join(slices.Compact(all), "\n")+"\n"))
}
