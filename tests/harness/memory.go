package harness

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// Memory is the most that a command and the processes below it had resident, in MiB.
type Memory struct {
	// Largest is the peak of any one process.
	Largest int
	// Together is the peak of the sum for the command, its providers and its plugins. A page that several of them share
	// counts once. WithEngine adds Pulumi's own process, and Resident also counts a shared page for each that has it.
	Together, WithEngine, Resident int

	names map[int]string
	peaks map[int]int
	// shares are the processes' parts of Together, at its peak.
	shares []string
}

// MeasureMemory runs a command, which must succeed, and returns its standard output and error.
func MeasureMemory(t *testing.T, cmd *exec.Cmd) (m Memory, stdout, stderr []byte) {
	t.Helper()
	var out, complaints bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &complaints
	m.names, m.peaks = map[int]string{}, map[int]int{}
	start := time.Now()
	must.Succeed(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		m.sample(t, cmd.Process.Pid)
		select {
		case <-time.After(250 * time.Millisecond):
		case err := <-ended:
			t.Logf("slipway %s took %s\n%s\n%s", cmd.Args[1], time.Since(start).Round(time.Second), m, &complaints)
			if err != nil {
				t.Fatalf("%v\n%s", err, &out)
			}
			return m, out.Bytes(), complaints.Bytes()
		}
	}
}

func (m *Memory) sample(t *testing.T, root int) {
	var together, withEngine, resident int
	var shares []string
	for pids := []int{root}; len(pids) > 0; pids = pids[1:] {
		pid := pids[0]
		pids = append(pids, ChildrenOf(t, pid)...)
		program := commandOf(pid)
		if program == "" {
			continue
		}
		m.names[pid] = filepath.Base(program)
		// The kernel keeps this peak itself, so that none is missed between two samples.
		m.peaks[pid] = max(m.peaks[pid], procKiB(pid, "status", "VmHWM")>>10)
		m.Largest = max(m.Largest, m.peaks[pid])
		share := procKiB(pid, "smaps_rollup", "Pss")
		withEngine += share
		resident += procKiB(pid, "status", "VmRSS")
		if m.names[pid] != "pulumi" {
			together += share
			shares = append(shares, fmt.Sprintf("%s (%d) %d", m.names[pid], pid, share>>10))
		}
	}
	if together>>10 > m.Together {
		m.shares = shares
	}
	m.Together, m.WithEngine, m.Resident = max(m.Together, together>>10), max(m.WithEngine, withEngine>>10), max(m.Resident, resident>>10)
}

// procKiB is zero for a process that has ended.
func procKiB(pid int, file, field string) int {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == field+":" {
			size, _ := strconv.Atoi(words[1])
			return size
		}
	}
	return 0
}

func (m Memory) String() string {
	text := fmt.Sprintf("peak memory: %d MiB together (PSS), %d with Pulumi's engine, %d as a sum of RSS\n"+
		"at that peak: %s\neach process's own peak:", m.Together, m.WithEngine, m.Resident, strings.Join(m.shares, ", "))
	for _, pid := range slices.SortedFunc(maps.Keys(m.peaks), func(a, b int) int { return cmp.Compare(m.peaks[b], m.peaks[a]) }) {
		text += fmt.Sprintf("\n%6d MiB  %s (%d)", m.peaks[pid], m.names[pid], pid)
	}
	return text
}
