// Package tests drives plain `pulumi` against real nodes in the lab. Run it with `make test` or `make soak`.
package tests

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

var soak = flag.Bool("soak", false, "also run the long scenarios")

// root is the checkout, from the directory in which `go test` runs this package.
const root = ".."

func TestMain(m *testing.M) {
	flag.Parse()
	if !testing.Short() && os.Getenv("SLIPWAY_LAB") == "" {
		fmt.Fprintln(os.Stderr, "These tests need the lab: run `make test`, or skip them with `go test -short ./...`.")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// onlyInSoak keeps `make test` under 75 minutes on a new machine with two cores.
func onlyInSoak(t *testing.T) {
	t.Helper()
	if !*soak {
		t.Skip("runs in `make soak`")
	}
}

// step runs one part of a scenario. Each builds on the last, so a failure ends the scenario.
func step(t *testing.T, name string, run func(t *testing.T)) {
	t.Helper()
	if !t.Run(name, run) {
		t.FailNow()
	}
}

// soakStep is a step that the later ones can do without.
func soakStep(t *testing.T, name string, run func(t *testing.T)) {
	t.Helper()
	step(t, name, func(t *testing.T) {
		onlyInSoak(t)
		run(t)
	})
}
