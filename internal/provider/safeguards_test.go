package provider

import (
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/spec/spectest"
	"github.com/slipway/slipway/internal/plan/planner"
)

func TestAPlanNamesTheControlPlanesThatStayWithoutADefault(t *testing.T) {
	server := func(node, plugins string) kube.Command {
		return kube.Command{Node: node, Program: "kube-apiserver", Words: []string{"kube-apiserver", "--enable-admission-plugins=" + plugins}}
	}
	plan := planner.Plan{Pools: map[string][]planner.Entry{spec.ControlPlanePool: {{Name: "lacking"}, {Name: "whole"}, {Name: "successor", New: true}}}}
	got := lostDefaults(spectest.Cluster(t), plan, []kube.Command{server("lacking", "Own"), server("whole", "NodeRestriction,Own"), server("leaving", "Own")})
	if len(got) != 1 || !strings.HasPrefix(got[0], "lacking runs without NodeRestriction in") || !strings.Contains(got[0], "`slipway replace lacking`") {
		t.Errorf("got %q", got)
	}
}
