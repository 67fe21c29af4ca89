package operations

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
)

func TestARemovalLowersTheCountOnceAndRefusesWhatItCannotDo(t *testing.T) {
	const a, b, c, successor = "shop-web-0-g1", "shop-web-1-g1", "shop-web-2-g1", "shop-web-1-g2"
	replicas := func(n int) spec.WorkerPool { return spec.WorkerPool{Machines: spec.Machines{Replicas: &n}} }
	atLeast := func(n int) spec.WorkerPool { return spec.WorkerPool{Autoscale: &spec.Autoscale{Min: n, Max: 5}} }
	for name, test := range map[string]struct {
		// planned is the pool in the last plan, and served what the state has besides.
		planned, served []string
		stated          spec.WorkerPool
		nodes           []string
		want            string
	}{
		"one node":                     {[]string{a, b, c}, nil, replicas(3), []string{b}, "2 [" + b + "] workerPools.web.replicas from 3 to 2."},
		"a node that is named twice":   {[]string{a, b, c}, nil, replicas(3), []string{b, b}, "from 3 to 2."},
		"again, with the file written": {[]string{a, b, c}, nil, replicas(2), []string{b}, "2 [" + b + "] ."},
		"again, during the drain":      {[]string{a, c}, []string{b}, replicas(2), []string{b}, "2 [" + b + "] ."},
		"again, with one of two gone":  {[]string{c}, []string{b}, replicas(1), []string{a, b}, "1 [" + a + " " + b + "] ."},
		"again, after the end":         {[]string{a, c}, nil, replicas(2), []string{b}, "has no machine"},
		"an autoscaled pool":           {[]string{a, b, c}, nil, atLeast(2), []string{b}, "[" + b + "] ."},
		"below its minimum":            {[]string{a, b, c}, nil, atLeast(2), []string{a, b}, "autoscale.min: is 2, and the pool would be left with 1"},
		"a scale-out that is pending":  {[]string{a, b}, nil, replicas(4), []string{b}, "run `slipway up` first, or set it to 2"},
		"a larger scale-in":            {[]string{a, b, c}, nil, replicas(1), []string{b}, "name 1 more of its nodes, or set it to 2"},
		"a node that is being rolled":  {[]string{a, successor}, []string{b}, replicas(2), []string{b}, "or remove " + successor},
		"a stale name beside another":  {[]string{a, successor}, nil, replicas(2), []string{a, b}, `no machine "` + b},
		"a mistyped name beside one":   {[]string{a, b}, nil, replicas(2), []string{a, "shop-wbe-1-g1"}, `no machine "shop-wbe-1-g1"`},
		"a control plane":              {[]string{a}, nil, replicas(1), []string{"shop-cp-0-g1"}, "lower controlPlane.replicas"},
		"a balancer":                   {[]string{a}, nil, replicas(1), []string{"shop-lb-0-g1"}, "run `slipway replace shop-lb-0-g1`"},
	} {
		settings := spec.Cluster{Endpoint: spec.Endpoint{Type: spec.EndpointHAProxy}, WorkerPools: map[string]spec.WorkerPool{"web": test.stated}}
		record := state.Record{
			Identity: wire.IdentityState{IdentityInputs: wire.IdentityInputs{Name: "shop"}}, Config: wire.Config{Cluster: &settings},
			Planned:    map[string][]planner.Entry{"cp": {{Name: "shop-cp-0-g1"}}, "lb": {{Name: "shop-lb-0-g1"}}},
			Nodes:      map[string]wire.NodeState{},
			Generation: 2,
		}
		for _, node := range test.planned {
			record.Planned["web"] = append(record.Planned["web"], planner.Entry{Name: node})
		}
		for _, node := range test.served {
			record.Nodes[node] = wire.NodeState{}
		}
		_, pools, err := findWorkers(state.Records{record}, "", test.nodes)
		if err == nil {
			err = sizePools(pools, settings)
		}
		got := fmt.Sprint(err)
		if err == nil {
			removal := NodeRemoval{record: record, pools: pools}
			scale := removal.Request(Request{}).Scale["web"]
			got = fmt.Sprintf("%v %s.", scale.Remove, removal.Edits())
			if scale.Replicas != nil {
				got = fmt.Sprint(*scale.Replicas, " ", got)
			}
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestARemovalGoesOnWithAMachineThatHasLeftTheCluster(t *testing.T) {
	const left = "shop-web-1-g1"
	record := state.Record{
		Identity: wire.IdentityState{IdentityInputs: wire.IdentityInputs{Name: "shop"}}, Generation: 2,
		Planned: map[string][]planner.Entry{"web": {{Name: "shop-web-0-g1"}}}, Update: wire.UpdateProgress{Stored: []string{left}},
	}
	if _, pools, err := findWorkers(state.Records{record}, "", []string{left}); err != nil || pools[0].staying != 1 {
		t.Errorf("got %+v, and %v", pools, err)
	}
}
