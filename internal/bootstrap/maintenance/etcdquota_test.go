package maintenance_test

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/maintenance"
	"github.com/slipway/slipway/internal/bootstrap/maintenance/maintenancetest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestEtcdGetsItsQuotaOnceAndIsAwaited(t *testing.T) {
	const (
		path    = "root/etc/kubernetes/manifests/etcd.yaml"
		command = "    - etcd\n"
		rest    = "    - --listen-client-urls=https://127.0.0.1:2379,https://192.0.2.1:2379\n    name: etcd\n"
		raised  = "    - --quota-backend-bytes=4294967296\n"
		patched = "  - args:\n    - --quota-backend-bytes=25165824\n    - --log-level=warn\n    command:\n" + command + rest
	)
	for before, after := range map[string]string{
		"  - command:\n" + command + rest: "  - command:\n" + command + raised + rest,
		patched:                           strings.Replace(patched, "25165824", "4294967296", 1),
		"  - command: [etcd]\n":           "",
	} {
		g := guesttest.New(t)
		g.Write(path, before)
		g.Fake("ctr", `[ "$3" != containers ] || echo old`)
		// The old member answers first, and then the new one has no quorum for a moment.
		g.Fake("curl", `case $(grep -c ^curl "$GUEST/calls") in
			1) echo etcd_server_quota_backend_bytes 2.5165824e+07 ;;
			3) exit 22 ;;
			*) echo etcd_server_quota_backend_bytes 4.294967296e+09 ;;
		esac`)
		_, err := maintenancetest.Run(t, g, maintenance.EtcdQuotaRequest("prod-cp-0-g1", 4<<30))
		if after == "" {
			must.Fail(t, err, "not as kubeadm wrote it")
			after = before
		} else {
			must.Succeed(t, err)
			if calls := g.Calls("curl"); len(calls) != 5 || !strings.HasSuffix(calls[4], "https://127.0.0.1:2379/health?exclude=NOSPACE") {
				t.Errorf("it has asked %q", calls)
			}
			_, err = maintenancetest.Run(t, g, maintenance.EtcdQuotaRequest("prod-cp-0-g1", 4<<30))
			must.Succeed(t, err)
			if len(g.Calls("systemctl restart kubelet")) != 1 || len(g.Calls("ctr -n k8s.io tasks kill --signal SIGKILL old")) != 1 {
				t.Errorf("etcd should be replaced once, and the calls are %q", g.Calls(""))
			}
		}
		if got := g.Read(path); got != after || g.Has("root/etc/kubernetes/manifests/.etcd.yaml") {
			t.Errorf("got\n%swant\n%s", got, after)
		}
	}
}
