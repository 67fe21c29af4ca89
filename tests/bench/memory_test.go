package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/tests/harness"
)

// runWatched returns the most that a command and all its descendants had resident together, in MiB.
func runWatched(t *testing.T, cmd *exec.Cmd) float64 {
	t.Helper()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	must.Succeed(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for peak, parts := 0.0, map[string]float64(nil); ; {
		select {
		case err := <-ended:
			if err != nil {
				t.Fatalf("%v: %v\n%s", cmd.Args, err, out.Bytes()[max(0, out.Len()-8000):])
			}
			t.Logf("MiB at the peak: %v", parts)
			return peak
		case <-time.After(250 * time.Millisecond):
			now := map[string]float64{}
			if total := addResident(t, cmd.Process.Pid, now); total > peak {
				peak, parts = total, now
			}
		}
	}
}

// addResident adds a process and its descendants, by name. One that has just ended counts for nothing.
func addResident(t *testing.T, pid int, byName map[string]float64) (total float64) {
	dir := filepath.Join("/proc", strconv.Itoa(pid))
	sizes, _ := os.ReadFile(filepath.Join(dir, "statm"))
	if fields := strings.Fields(string(sizes)); len(fields) > 1 {
		pages, _ := strconv.Atoi(fields[1])
		program, _ := os.Readlink(filepath.Join(dir, "exe"))
		total = float64(pages*os.Getpagesize()) / (1 << 20)
		byName[filepath.Base(program)] += total
	}
	for _, child := range harness.ChildrenOf(t, pid) {
		total += addResident(t, child, byName)
	}
	return total
}
