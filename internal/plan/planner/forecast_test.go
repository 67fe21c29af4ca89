package planner

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

func TestForecast(t *testing.T) {
	bigger := general(func(p *spec.WorkerPool) { p.CPUs = 8 })
	for name, test := range map[string]struct {
		start   []edit
		change  func(*world)
		changes []string
		// figures are the serving control planes and workers, and the peak.
		figures string
	}{
		"at rest": {nil, func(*world) {}, nil, "{3 3 3} {2 2 2} {0 0 0}"},
		"a first creation": {[]edit{controlPlanes(1), workers(1)}, func(w *world) { w.Input = Input{Cluster: w.Cluster} }, []string{
			"1 add cp-0-g1 []: the cluster is new", "2 add general-0-g1 []: the cluster is new",
		}, "{0 0 1} {0 0 1} {4 8192 2}"},
		"workers roll after the control plane, one extra at a time": {[]edit{controlPlanes(1)}, func(w *world) { w.edit(newTemplate) }, []string{
			"1 replace cp-0-g2 [cp-0-g1]: image.template changed from ubuntu to ubuntu+",
			"2 replace general-0-g2 [general-0-g1]: image.template changed from ubuntu to ubuntu+", "3 replace general-1-g2 [general-1-g1]: image.template changed from ubuntu to ubuntu+",
		}, "{1 1 1} {2 2 2} {2 4096 1}"},
		"a roll that deletes first": {[]edit{limits(0, 1)}, func(w *world) { w.edit(bigger) }, []string{
			"1 replace general-0-g2 [general-0-g1] first: workerPools.general.cpus changed from 2 to 8", "2 replace general-1-g2 [general-1-g1] first: workerPools.general.cpus changed from 2 to 8",
		}, "{3 3 3} {2 1 2} {12 0 0}"},
		"two queues": {[]edit{limits(1, 1)}, func(w *world) { w.edit(bigger) }, []string{
			"1 replace general-0-g2 [general-0-g1]: workerPools.general.cpus changed from 2 to 8", "1 replace general-1-g2 [general-1-g1] first: workerPools.general.cpus changed from 2 to 8",
		}, "{3 3 3} {2 1 2} {14 4096 1}"},
		"out and in": {nil, func(w *world) { w.edit(workers(3), controlPlanes(1)) }, []string{
			"1 add general-2-g2 []: workerPools.general.replicas is 3",
			"2 remove  [cp-1-g1]: controlPlane.replicas is 1", "2 remove  [cp-2-g1]: controlPlane.replicas is 1",
		}, "{3 1 1} {2 2 3} {2 4096 1}"},
		"a lost VM": {nil, func(w *world) { w.lose("prod-general-1-g1") }, []string{"1 add general-1-g2 []: its VM does not exist"}, "{3 3 3} {1 1 2} {2 4096 1}"},
		"a join under way": {[]edit{workers(1)}, func(w *world) { w.edit(bigger); w.begin("general", 0, machine.Joining) }, []string{
			"1 resume general-0-g2 [general-0-g1]: an earlier update stopped half way",
		}, "{3 3 3} {1 1 1} {0 0 0}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := running(t, test.start...)
			test.change(w)
			f := w.plan().Forecast
			var changes []string
			for _, c := range f.Changes {
				line := fmt.Sprintf("%d %s %s %v%s: %s", c.Step, c.Action, c.Node, c.Old, map[bool]string{true: " first"}[c.OldFirst], c.Reason)
				changes = append(changes, strings.ReplaceAll(line, "prod-", ""))
			}
			if figures := fmt.Sprint(f.ControlPlanes, f.Workers, f.PeakExtra); !slices.Equal(changes, test.changes) || figures != test.figures {
				t.Errorf("got %s\n%s", figures, strings.Join(changes, "\n"))
			}
		})
	}
}
