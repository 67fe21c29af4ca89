package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/plan/machine"
)

// steps shows each slot as its generation, its address's last byte and what it waits for.
func steps(entries []Entry) []string {
	var lines []string
	for _, e := range entries {
		line := fmt.Sprintf("%s .%d", e.Name[strings.LastIndex(e.Name, "-")+1:], e.Address.As16()[15])
		if len(e.After) > 0 {
			line += fmt.Sprint(" after ", e.After)
		}
		if len(e.JoinAfter) > 0 {
			line += fmt.Sprint(" joins after ", e.JoinAfter)
		}
		if len(e.Clear) > 0 {
			line += fmt.Sprint(" clears ", e.Clear)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestOrder(t *testing.T) {
	tests := map[string]struct {
		start  []edit
		change func(*world)
		pool   string
		want   []string
	}{
		"a first creation has no order": {
			nil, func(w *world) { w.Input = Input{Cluster: w.Cluster} },
			"cp", []string{"g1 .20", "g1 .21", "g1 .22"},
		},
		"control planes roll one at a time through one spare address": {
			nil, func(w *world) { w.edit(newTemplate) },
			"cp", []string{"g2 .23", "g2 .20 after [0] joins after [0]", "g2 .21 after [1] joins after [1]"},
		},
		"a single control plane outlasts its successor's join": {
			[]edit{controlPlanes(1)}, func(w *world) { w.edit(newTemplate) },
			"cp", []string{"g2 .21"},
		},
		"a dead member goes before any other joins": {
			nil,
			func(w *world) {
				w.kill(time.Hour, "prod-cp-2-g1")
				w.edit(newTemplate)
			},
			"cp", []string{"g2 .23 after [2] joins after [2]", "g2 .20 after [0] joins after [0]", "g2 .22 clears [prod-cp-2-g1]"},
		},
		"a failed join is cleared and the healthy members stay": {
			nil,
			func(w *world) {
				w.edit(newTemplate)
				w.begin("cp", 0, machine.Failed)
				w.Cluster.Image.Template = "ubuntu"
			},
			"cp", []string{"g1 .20 clears [prod-cp-0-g2]", "g1 .21", "g1 .22"},
		},
		"a roll with a scale-in removes the surplus first, the dead before the healthy": {
			[]edit{controlPlanes(5)},
			func(w *world) {
				w.kill(time.Hour, "prod-cp-4-g1")
				w.edit(controlPlanes(3), replace("prod-cp-1-g1"))
			},
			"cp", []string{"g1 .20", "g2 .23 clears [prod-cp-4-g1 prod-cp-3-g1]", "g1 .22"},
		},
		"the last healthy member stays although its slot is no longer wanted": {
			nil,
			func(w *world) {
				w.kill(time.Hour, "prod-cp-0-g1")
				w.edit(controlPlanes(1), replace("prod-cp-0-g1"))
			},
			"cp", []string{"g2 .21 clears [prod-cp-0-g1 prod-cp-1-g1]"},
		},
		"new workers wait for nothing and old ones do not change": {
			nil, func(w *world) { w.edit(workers(4)) },
			"general", []string{"g1 .24", "g1 .25", "g2 .26", "g2 .27"},
		},
		"an unhealthy worker is rolled first": {
			nil,
			func(w *world) {
				w.kill(time.Minute, "prod-general-1-g1")
				w.edit(biggerWorkers)
			},
			"general", []string{"g2 .27 after [1]", "g2 .26"},
		},
		"an interrupted roll goes on with the machine that it made": {
			nil,
			func(w *world) {
				w.edit(biggerWorkers)
				w.begin("general", 0, machine.Joining)
			},
			"general", []string{"g2 .26", "g3 .28 after [0]"},
		},
		"a broken template takes no second worker on a rerun": {
			[]edit{limits(0, 1)},
			func(w *world) {
				w.edit(biggerWorkers)
				w.begin("general", 0, machine.Failed)
			},
			"general", []string{"g3 .28 clears [prod-general-0-g2]", "g3 .29 after [0] clears [prod-general-1-g1]"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := running(t, test.start...)
			test.change(w)
			if got := steps(w.plan().Pools[test.pool]); !slices.Equal(got, test.want) {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
		})
	}
}
