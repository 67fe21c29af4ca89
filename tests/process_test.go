package tests

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/must"
)

// childrenOf lists the processes that one has started.
func childrenOf(t *testing.T, parent int) (pids []int) {
	lists, err := filepath.Glob("/proc/" + strconv.Itoa(parent) + "/task/*/children")
	must.Succeed(t, err)
	for _, list := range lists {
		// A thread may have ended.
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			pids = append(pids, decode[int](t, []byte(field)))
		}
	}
	return pids
}

func mustEnd(t *testing.T, pids []int) {
	t.Helper()
	if len(pids) == 0 {
		t.Fatal("no process was seen")
	}
	eventually(t, time.Minute, func(context.Context) error {
		for _, pid := range pids {
			// One that has ended has no command line, whether or not it has been reaped.
			if line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline"); len(line) > 0 {
				return fmt.Errorf("%q still runs", line)
			}
		}
		return nil
	})
}
