//go:build linux

package cloud

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/slipway/slipway/tests/lab/internal/nlb"
)

func TestRegisterTargets(t *testing.T) {
	for _, tc := range []struct{ group, ip, zone, refusal string }{
		{"g", "10.20.0.10", "all", ""},
		{"g", "10.30.0.10", "", ""},
		{"g", "10.20.0.10", "", "Zone must be"},
		{"g", "203.0.113.9", "all", "RFC 1918"},
		{"other", "10.30.0.10", "", "TargetGroupNotFound"},
	} {
		// No balancer uses the group, so its targets are never contacted.
		c := &Cloud{plane: nlb.New(lag), held: holdings{Groups: []targetGroup{{TargetGroupArn: "g", TargetType: "ip", Port: 6443}}}}
		if err := c.plane.Apply(nil, map[string]nlb.Group{"g": {}}); err != nil {
			t.Fatal(err)
		}
		request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("Action=RegisterTargets&TargetGroupArn="+tc.group+
			"&Targets.member.1.Id=10.30.0.9&Targets.member.2.Id="+tc.ip+"&Targets.member.2.AvailabilityZone="+tc.zone))
		request.Header.Set("Authorization", "/"+elb+"/aws4_request")
		w := httptest.NewRecorder()
		c.ServeHTTP(w, request)
		status, targets := http.StatusOK, 2
		if tc.refusal != "" {
			status, targets = http.StatusBadRequest, 0
		}
		if got := c.plane.Health("g"); w.Code != status || len(got) != targets || !strings.Contains(w.Body.String(), tc.refusal) {
			t.Errorf("%v: got %d %s and the targets %v", tc, w.Code, w.Body, got)
		}
	}
}
