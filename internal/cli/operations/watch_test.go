package operations

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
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
