package harness

import "testing"

// Setup runs what every later step needs, whichever steps -run selects. Its failure ends the scenario.
func Setup(t *testing.T, name string, run func(*testing.T)) {
	t.Helper()
	if !runRegardless(t, name, run) {
		t.FailNow()
	}
}

// Prerequisite is a step, as later steps name it among their needs.
type Prerequisite struct {
	name            string
	run             func(*testing.T)
	needs           []*Prerequisite
	started, passed bool
}

// Step runs a subtest whose failure does not end the scenario. If -run has left out a step that it needs, that one
// runs first. If one that it needs has not passed, it is skipped.
func Step(t *testing.T, name string, run func(*testing.T), needs ...*Prerequisite) *Prerequisite {
	t.Helper()
	step := &Prerequisite{name: name, run: run, needs: needs}
	t.Run(name, step.start)
	return step
}

// Change is a [Step] that changes a running cluster. After a failure it updates the cluster back to the settings from
// before, so that the later steps get a fair run. If that fails too, the scenario ends.
func (s *Stack) Change(t *testing.T, name string, run func(*testing.T), needs ...*Prerequisite) *Prerequisite {
	t.Helper()
	step := Step(t, name, func(t *testing.T) {
		revert := s.RememberSettings(t)
		t.Cleanup(func() {
			if !t.Failed() {
				return
			}
			revert()
			if out, err := s.TryPulumi(t, UpArgs("--refresh")...); err != nil {
				s.broken = true
				t.Logf("the update back to the earlier settings fails: %v\n%s", err, out)
			}
		})
		run(t)
	}, needs...)
	if s.broken {
		t.Fatal("a failed step has left the cluster unfit for the rest")
	}
	return step
}

func (p *Prerequisite) start(t *testing.T) {
	p.started = true
	for _, need := range p.needs {
		if !need.started {
			runRegardless(t, "first "+need.name, need.start)
		}
		if !need.passed {
			t.Skipf("needs the step %q, which has not passed", need.name)
		}
	}
	p.run(t)
	p.passed = !t.Failed()
}

// runRegardless runs a subtest. If -run leaves the subtest out, its work is done in the parent.
func runRegardless(t *testing.T, name string, run func(*testing.T)) (passed bool) {
	t.Helper()
	selected := false
	passed = t.Run(name, func(t *testing.T) {
		selected = true
		run(t)
	})
	if selected {
		return passed
	}
	t.Logf("running %q, which the selected steps need", name)
	run(t)
	return !t.Failed()
}
