package spec

import (
	"reflect"
	"strings"
	"testing"
)

func TestPercentagesAreRoundedAsInADeployment(t *testing.T) {
	for settings, want := range map[string][2]int{
		"replicas: 10":                                        {1, 0},
		"replicas: 10, maxSurge: 25%":                         {3, 0},
		"replicas: 10, maxSurge: 25%, maxUnavailable: 25%":    {3, 2},
		"replicas: 10, maxSurge: ' 25 % ', maxUnavailable: 4": {3, 4},
		"replicas: 10, maxSurgePercent: 100":                  {10, 0},
		"replicas: 10, maxSurge: 0%":                          {0, 1},
		"replicas: 3, maxSurge: 0, maxUnavailable: 10%":       {0, 1},
		"replicas: 3, maxUnavailablePercent: 10":              {1, 0},
		"replicas: 0, maxSurge: 50%":                          {0, 1},
		"replicas: null, autoscale: {max: 20}, maxSurge: 10%": {2, 0},
	} {
		cluster := mustLoad(t, pool(settings))
		if p, _ := cluster.Pool("general"); [2]int{p.MaxSurge, p.MaxUnavailable} != want {
			t.Errorf("%s: got %d and %d, want %v", settings, p.MaxSurge, p.MaxUnavailable, want)
		}
		if again, err := Load(marshal(t, cluster)); err != nil || !reflect.DeepEqual(again.WorkerPools, cluster.WorkerPools) {
			t.Errorf("%s does not load again as it is stored: %v", settings, err)
		}
	}
}

func TestAPercentageIsOfAnAutoscaledPoolsPresentSize(t *testing.T) {
	cluster := mustLoad(t, pool("replicas: null, autoscale: {max: 20}, maxSurge: 50%")).WithSlots(map[string][]int{"general": {0, 4, 7}})
	if p, _ := cluster.Pool("general"); p.MaxSurge != 2 {
		t.Errorf("got %d", p.MaxSurge)
	}
}

func TestMistakesInPercentages(t *testing.T) {
	const field = "workerPools.general."
	expectEach(t, []mistakeCase{
		{pool("maxSurge: 150%"), field + "maxSurge", "from 0% to 100%"},
		{pool("maxSurge: 2.5%"), field + "maxSurge", "whole percentage"},
		{pool("maxUnavailable: -5%"), field + "maxUnavailable", "from 0% to 100%"},
		{pool("maxUnavailable: '%5'"), field + "maxUnavailable", "percentage"},
		{pool("maxSurgePercent: 101"), field + "maxSurgePercent", "out of range"},
		{pool("maxSurge: 1, maxSurgePercent: 5"), field + "maxSurge", "so is maxSurgePercent"},
		{pool("maxSurge: 1%, maxSurgePercent: 5"), field + "maxSurge", "so is maxSurgePercent"},
		{pool("maxSurge: 0%, maxUnavailable: 0%"), field + "maxUnavailable", "could never start"},
		{pool("maxSurge: 0, maxUnavailablePercent: 0"), field + "maxUnavailable", "could never start"},
	})
}

func FuzzParsePercent(f *testing.F) {
	for _, seed := range []string{"25%", "0 %", "101%", "%", "1%%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, err := parsePercent(text); err == nil && (*n < 0 || *n > 100 || strings.Count(text, "%") > 1) {
			t.Errorf("%q is read as %d", text, *n)
		}
	})
}
