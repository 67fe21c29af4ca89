package operations

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch"
)

func TestAWatcherKeepsItsClientsWhileTheirCertificatesAreValid(t *testing.T) {
	applied, err := recordedStack{ended: "last"}.read(t)
	must.Succeed(t, err)
	w := NewWatched("prod", "", slog.New(slog.DiscardHandler))
	must.Succeed(t, w.connectCluster(applied))
	for age, wantKept := range map[time.Duration]bool{time.Hour: true, clientLife: false, -2 * time.Hour: false} {
		before := w.current.api
		w.current.issued = time.Now().Add(-age)
		must.Succeed(t, w.connectCluster(applied))
		if kept := w.current.api == before; kept != wantKept {
			t.Errorf("clients that are %s old were kept: %t", age, kept)
		}
	}
}

func TestAWatcherHidesTheAccountOfItsEnvironment(t *testing.T) {
	t.Setenv(spec.UserVariable, "watcher@vsphere.local")
	t.Setenv(spec.PasswordVariable, "correct horse")
	applied, err := recordedStack{ended: "last"}.read(t)
	must.Succeed(t, err)
	w := NewWatched("prod", "", slog.New(slog.DiscardHandler))
	must.Succeed(t, w.connectCluster(applied))
	if got := w.redactText("watcher@vsphere.local, correct horse"); strings.Contains(got, "watcher") || strings.Contains(got, "horse") {
		t.Errorf("an Event would say %q", got)
	}
}

func TestAStoreWithoutItsDirectoryCannotBeRead(t *testing.T) {
	applied, err := recordedStack{ended: "last"}.read(t)
	must.Succeed(t, err)
	applied.Spec.Backups = &spec.Backups{URL: filepath.Join(t.TempDir(), "share")}
	w := NewWatched("prod", "", slog.New(slog.DiscardHandler))
	w.stack, w.current.applied = &Stack{}, applied
	_, err = w.LastBackup(t.Context())
	must.Fail(t, err, "does not exist; mount its share")
	must.Succeed(t, os.Mkdir(applied.Spec.Backups.URL, 0o700))
	_, err = w.LastBackup(t.Context())
	must.Succeed(t, err)
}

func TestAnActionLogsEachWarningOnce(t *testing.T) {
	const news = `{"event":{"message":"one","warning":true}} {"event":{"message":"two","warning":true}} {"event":{"message":"step"}}`
	var log strings.Builder
	w := NewWatched("prod", "", slog.New(slog.NewTextHandler(&log, nil)))
	last := w.logNews(t.Context(), watch.Repair, strings.NewReader(news+news+`{"ended":true}`))
	if got := log.String(); strings.Count(got, "level=WARN") != 2 || strings.Count(got, "detail=step") != 2 || !last.Ended {
		t.Errorf("it ends with %+v, and the log is:\n%s", last, got)
	}
}

func TestAnActionThatIsStoppedWhileItReadsSaysOnlyThat(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	ctx, stop := context.WithCancel(t.Context())
	stop()
	var news strings.Builder
	must.Succeed(t, ServeAction(ctx, strings.NewReader(`{"stack":"prod"}`), &news))
	if want := `{"ended":true,"error":"it had changed nothing yet"}` + "\n"; news.String() != want {
		t.Errorf("it says %s", &news)
	}
}
