package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/slipway/slipway/internal/testutil/must"
)

func autoscaled(bounds string) string { return pool("replicas: null, autoscale: {" + bounds + "}") }

func TestAnAutoscaledPoolCountsAtMaxUntilItsSlotsAreChosen(t *testing.T) {
	c := mustLoad(t, racks(autoscaled("min: 2, max: 7")))
	p, _ := c.Pool("general")
	var bounds []string
	for _, zonePool := range p.ZonePools() {
		bounds = append(bounds, fmt.Sprint(zonePool.Bounds()))
	}
	if *p.Replicas != 7 || !slices.Equal(bounds, []string{"1 3", "1 2", "0 2"}) {
		t.Errorf("got %d replicas and the bounds %q", *p.Replicas, bounds)
	}

	p, _ = c.WithSlots(map[string][]int{"general": {1, 3, 4}}).Pool("general")
	if got := fmt.Sprint(*p.Replicas, p.Slots(), p.At(1).Slots(), p.At(2).Slots(), p.Has(2), p.Has(3)); got != "3 [1 3 4] [1 4] [] false true" {
		t.Errorf("got %s", got)
	}
	p, _ = c.AtMin().Pool("general")
	if *p.Replicas != 2 {
		t.Errorf("at its smallest the pool has %d", *p.Replicas)
	}
	p, _ = c.WithSlots(map[string][]int{"general": nil}).Pool("general")
	if len(p.Slots()) != 0 {
		t.Errorf("an empty pool has the slots %d", p.Slots())
	}
}

func TestTheDefaultsGiveAnAutoscaledPoolNoReplicas(t *testing.T) {
	stored, err := json.Marshal(mustLoad(t, autoscaled("max: 3")))
	must.Succeed(t, err)
	_, err = Load(stored)
	must.Succeed(t, err)
}

func TestMistakesWithAutoscale(t *testing.T) {
	expectEach(t, []mistakeCase{
		{pool("autoscale: {max: 3}"), general + ".replicas", "so is autoscale"},
		{autoscaled(""), general + ".autoscale.max", "required"},
		{autoscaled("min: 1"), general + ".autoscale.max", "required"},
		{autoscaled("min: -1, max: 3"), general + ".autoscale.min", "out of range"},
		{autoscaled("min: 4, max: 3"), general + ".autoscale.min", "more than max"},
		{autoscaled("max: 2000000000"), general + ".autoscale.max", "out of range"},
		{autoscaled("max: 27"), "network.addresses", "27 for workerPools.general.autoscale.max"},
		{overlay(autoscaled("max: 6"), "podSubnet: 10.244.0.0/21"), "podSubnet", "the cluster has 9"},
		{pool(fmt.Sprintf("replicas: null, autoscale: {max: %d}, network: {dhcp: true}", MaxNodes)), "workerPools", "5003 nodes"},
	})
}

func TestAClusterThatCanLoseEveryWorkerIsWarned(t *testing.T) {
	expectWarning(t, autoscaled("max: 3"), "every pool can shrink to 0")
	expectWarning(t, autoscaled("min: 1, max: 3"), "")
}
