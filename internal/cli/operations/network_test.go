package operations

import (
	"slices"
	"testing"
)

func TestTheNodesThatAreTriedAreReadyAndComeFromEveryPool(t *testing.T) {
	nodes := []NodeStatus{
		{Name: "cp-0", Pool: "cp", Ready: true}, {Name: "cp-1", Pool: "cp", Ready: true}, {Name: "cp-2", Pool: "cp", Ready: true},
		{Name: "a-0", Pool: "a"}, {Name: "a-1", Pool: "a", Ready: true},
		{Name: "b-0", Pool: "b", Ready: true},
	}
	if got, want := sample(nodes, 4), []string{"cp-0", "a-1", "b-0", "cp-1"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
