package spec

import (
	"testing"
	"time"
)

func TestLeaseMistakes(t *testing.T) {
	const field = "endpoint.kube-vip.lease"
	expectEach(t, []mistakeCase{
		{"endpoint: {kube-vip: {lease: 2s}}", field, "out of range"},
		{"endpoint: {kube-vip: {lease: 2m}}", field, "out of range"},
		{"endpoint: {kube-vip: {lease: 4.5s}}", field, ""},
	})
}

func TestEveryLeaseSuitsLeaderElection(t *testing.T) {
	for duration := 3 * time.Second; duration <= time.Minute; duration += time.Second {
		l := mustLoad(t, "endpoint: {kube-vip: {lease: "+duration.String()+"}}").Endpoint.Lease()
		// client-go wants the deadline above the retry period with its jitter.
		if l.Duration != duration || l.RenewDeadline+l.RetryPeriod > duration || l.RenewDeadline <= l.RetryPeriod*12/10 || l.RetryPeriod < time.Second {
			t.Errorf("%s gives %+v", duration, l)
		}
	}
}
