package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/testutil/must"
)

// ChildrenOf lists the processes that one has started.
func ChildrenOf(t *testing.T, parent int) (pids []int) {
	lists, err := filepath.Glob("/proc/" + strconv.Itoa(parent) + "/task/*/children")
	must.Succeed(t, err)
	for _, list := range lists {
		// A thread may have ended.
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			pids = append(pids, Decode[int](t, []byte(field)))
		}
	}
	return pids
}

// commandOf is empty for a process that has ended, whether or not it has been reaped.
func commandOf(pid int) string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	program, _, _ := strings.Cut(string(line), "\x00")
	return program
}

// OwnPluginsOf lists Slipway's plugins below an engine. Pulumi's own notice within five minutes that their engine is gone.
func OwnPluginsOf(t *testing.T, engine int) []int {
	return slices.DeleteFunc(ChildrenOf(t, engine), func(pid int) bool { return !strings.HasSuffix(commandOf(pid), "-slipway") })
}

// MustEnd waits for the processes to end.
func MustEnd(t *testing.T, pids []int) {
	t.Helper()
	if len(pids) == 0 {
		t.Fatal("no process was seen")
	}
	Eventually(t, time.Minute, func(context.Context) error {
		for _, pid := range pids {
			if program := commandOf(pid); program != "" {
				return fmt.Errorf("%s still runs", program)
			}
		}
		return nil
	})
}
