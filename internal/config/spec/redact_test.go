package spec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestRedactedKeepsNoTextAndLeavesTheOriginal(t *testing.T) {
	const hidden = "hidden"
	c := spectest.Cluster(t, spectest.Pool("general", func(p *spec.WorkerPool) {
		p.Files, p.Kubelet.Args = []spec.File{{Path: "/etc/shown", Content: hidden}}, map[string]spec.Text{"v": hidden}
	}))
	c.PreKubeadmCommands, c.Proxy, c.CSI = []spec.Text{hidden}, &spec.Proxy{HTTP: "http://a:" + hidden + "@proxy"}, &spec.CSI{}
	c.CSI.Password, c.ControlPlane.Etcd.Args = hidden, map[string]spec.Text{"token": hidden}
	c.Addons = map[string]spec.Addon{"a": {Manifest: hidden}, "b": {Chart: &spec.Chart{Values: spec.Values{hidden: hidden}}}}
	redacted, err := c.Redacted()
	must.Succeed(t, err)
	text, err := json.Marshal(redacted)
	if must.Succeed(t, err); strings.Contains(string(text), hidden) || !strings.Contains(string(text), "/etc/shown") || c.Addons["a"].Manifest != hidden {
		t.Errorf("got %s", text)
	}
}
