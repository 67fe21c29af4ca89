package maintenance_test

import (
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func logsOf(t *testing.T, g *guesttest.Guest, lines int, names ...string) maintenance.Logs {
	t.Helper()
	maintenancetest.AddPrograms(t, g, "ls", "wc")
	request, err := maintenance.LogsRequest("prod-cp-0-g1", names, lines)
	must.Succeed(t, err)
	answer, err := maintenancetest.Run(t, g, request)
	must.Succeed(t, err)
	logs, err := maintenance.ReadLogs(answer, names)
	must.Succeed(t, err)
	return logs
}

func TestEachLogComesFromItsOwnPlace(t *testing.T) {
	t.Parallel()
	g := guesttest.New(t)
	g.Fake("journalctl", `for last; do :; done; printf 'of %s\033[2J\n' "$last"`)
	g.Write("state/log", "[preflight] Running\n")
	const pod = "root/var/log/pods/kube-system_etcd-prod-cp-0-g1_0a/etcd/"
	// The tenth run sorts before the ninth by name.
	for age, file := range [][2]string{
		{"10.log", "T4 stderr P split \nT4 stderr F line\n"},
		{"10.log.20260101-120000", "T3 stderr F rotated\n"},
		{"9.log", "T1 stderr F too early\nT2 stderr F crashed\n"},
	} {
		g.Write(pod+file[0], file[1])
		must.Succeed(t, os.Chtimes(g.Path(pod+file[0]), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	g.Write("root/var/log/pods/shop_db-0_0b/db/0.log", "T1 stdout F a workload\n")

	want := map[string]string{
		"etcd": "T2 crashed\nT3 rotated\nT4 split line", "kubelet": "of kubelet[2J", "kernel": "of _TRANSPORT=kernel[2J",
		"join": "[preflight] Running", "commands": "",
	}
	logs := logsOf(t, g, 3, slices.Sorted(maps.Keys(want))...)
	if !maps.Equal(logs.Text, want) || !slices.Equal(logs.StaticPods, []string{"etcd"}) || len(logs.Shortened) > 0 {
		t.Errorf("got %q", logs)
	}
}

func TestALongLogLosesWholeLinesFromItsStart(t *testing.T) {
	t.Parallel()
	g := guesttest.New(t)
	var log strings.Builder
	for range maintenance.MaxLines {
		log.WriteString("line " + rand.Text() + rand.Text() + rand.Text() + "\n")
	}
	g.Write("state/log", log.String())
	logs := logsOf(t, g, maintenance.MaxLines, "join")
	text := logs.Text["join"]
	if !strings.HasPrefix(text, "line ") || !strings.HasSuffix(log.String(), text+"\n") || len(text) < 300<<10 || len(logs.Shortened) != 1 {
		t.Errorf("got %d bytes from %.20q, and %q as shortened", len(text), text, logs.Shortened)
	}
}

func TestABadNameOrCountIsRefused(t *testing.T) {
	for name, lines := range map[string]int{"../key": 1, "--file=x": 1, "a b": 1, "*": 1, "": 1, "etcd": 0, "kubelet": maintenance.MaxLines + 1} {
		if _, err := maintenance.LogsRequest("prod-cp-0-g1", []string{name}, lines); err == nil {
			t.Errorf("%d lines of %q are accepted", lines, name)
		}
	}
}
