package metrics

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/plan/quorum"
	"github.com/slipway/slipway/internal/testutil/golden"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch"
)

var noon = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)

// busy has a value for every metric.
var busy = watch.Status{
	Stack:        "prod",
	LastTurn:     noon,
	LastGoodLook: noon.Add(-10 * time.Second),
	Unreachable:  map[watch.Source]string{watch.Store: "the bucket refuses the key hunter2"},
	Machines:     map[string]map[watch.State]int{"general": {watch.Ready: 2, watch.NotReady: 1}},
	Holds:        []watch.Hold{{Reason: watch.NodeHeld, Machine: "prod-general-0-g1"}},
	Actions:      map[watch.Kind]map[watch.Result]int{watch.Backup: {watch.Succeeded: 4, watch.Failed: 1}},
	Running:      map[watch.Kind]time.Time{watch.Scale: noon.Add(-time.Minute)},
	LastBackup:   noon.Add(-time.Hour),
	BackupEvery:  6 * time.Hour,

	ControlPlaneExpiry: noon.AddDate(0, 6, 0),
	KubeconfigExpiry:   noon.AddDate(0, 7, 0),
	AuthorityExpiry:    noon.AddDate(9, 0, 0),
	RenewBefore:        90 * 24 * time.Hour,

	Etcd: quorum.Members{
		{ID: 1, Name: "prod-cp-0-g1", Size: 3 << 20, InUse: 1 << 20, Quota: 2 << 30},
		{ID: 0xabc, Problem: "it has not started"},
	},
	Groups: []watch.Group{{Pool: "general", Domain: "east", Max: 5, Size: 3, Target: 4}},
}

func get(t *testing.T, path string, statuses ...watch.Status) (code int, body string) {
	answer := httptest.NewRecorder()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
	Handler(func() []watch.Status { return statuses }).ServeHTTP(answer, request)
	return answer.Code, answer.Body.String()
}

func TestMetrics(t *testing.T) {
	code, body := get(t, "/metrics", busy)
	if code != http.StatusOK || !strings.Contains(body, "\ngo_goroutines ") {
		t.Fatalf("got %d, and no metrics of the process:\n%s", code, body)
	}
	own := regexp.MustCompile(`(?m)^(# \w+ )?slipway_.*\n`).FindAllString(body, -1)
	golden.Check(t, "metrics.txt", []byte(strings.Join(own, "")))
}

func TestAStackThatHasNoBackupIsOverdue(t *testing.T) {
	_, body := get(t, "/metrics", watch.Status{Stack: "new", BackupEvery: time.Hour}, watch.Status{Stack: "unscheduled"})
	if !strings.Contains(body, `slipway_last_backup_timestamp_seconds{stack="new"} 0`+"\n") {
		t.Errorf("the stack that should have backups has no time of 0:\n%s", body)
	}
	if strings.Contains(body, `slipway_last_backup_timestamp_seconds{stack="unscheduled"}`) {
		t.Errorf("the stack that takes no backups has a time:\n%s", body)
	}
}

func TestOnlyAStallIsUnhealthy(t *testing.T) {
	blind := watch.Status{Stack: "blind", LastTurn: time.Now(), Unreachable: map[watch.Source]string{watch.VCenter: "timed out"}}
	if code, body := get(t, "/healthz", blind); code != http.StatusOK {
		t.Errorf("during an outage of vCenter: %d %s", code, body)
	}
	stalled := watch.Status{Stack: "prod", LastTurn: time.Now().Add(-watch.StallTime - time.Second)}
	if code, body := get(t, "/healthz", blind, stalled); code != http.StatusServiceUnavailable || body != "stalled: prod\n" {
		t.Errorf("with a loop that hangs: %d %s", code, body)
	}
}

// promtool tries the rules on made-up series, so it would not notice a name or a label that the watcher does not serve.
func TestAlertsUseWhatIsServed(t *testing.T) {
	_, body := get(t, "/metrics", busy)
	rules, err := os.ReadFile("../../../examples/watch/alerts.yaml")
	must.Succeed(t, err)
	selectors := regexp.MustCompile(`(slipway_\w+)(\{[^}]*\})?`).FindAllStringSubmatch(string(rules), -1)
	if len(selectors) == 0 {
		t.Fatal("the rules use no metric")
	}
	matcher := regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"([^"]*)"`)
	for _, selector := range selectors {
		series := strings.Join(regexp.MustCompile(`(?m)^`+selector[1]+`\{.*`).FindAllString(body, -1), "\n")
		if series == "" {
			t.Errorf("there is no metric %s", selector[1])
		}
		for _, label := range matcher.FindAllStringSubmatch(selector[2], -1) {
			for value := range strings.SplitSeq(label[2], "|") {
				if !strings.Contains(series, label[1]+`="`+value+`"`) {
					t.Errorf("%s has no series whose %s is %s", selector[1], label[1], value)
				}
			}
		}
	}
}
