// Package machine holds what Slipway knows of one machine: its name, its shape, and the marks on its VM.
package machine

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// RemoveFirstAnnotation on a Node, with any value, makes it the first to go when its pool shrinks.
const RemoveFirstAnnotation = "slipway/remove-first"

// Slot is a place in a pool, which one machine after another fills. A worker pool's slots may have gaps between them.
type Slot struct {
	Pool  string
	Index int
}

// IsControlPlane tells whether the slot's machines run etcd.
func (s Slot) IsControlPlane() bool { return s.Pool == spec.ControlPlanePool }

// WantedBy tells whether the cluster still has this slot.
func (s Slot) WantedBy(cluster spec.Cluster) bool {
	pool, ok := cluster.Pool(s.Pool)
	return ok && pool.Has(s.Index)
}

// Name is the name of a VM, of its host, of its Node and of its etcd member.
type Name struct {
	Cluster string
	Slot
	// Generation is the serial number of the plan that asked for the machine. No name is used twice.
	Generation int
}

func (n Name) String() string {
	return fmt.Sprintf("%s-%s-%d-g%d", n.Cluster, n.Pool, n.Index, n.Generation)
}

// Succeeds tells whether another machine came before this one in its slot.
func (n Name) Succeeds(other Name) bool {
	return n.Slot == other.Slot && n.Generation > other.Generation
}

var namePattern = regexp.MustCompile(`^(.+)-(0|[1-9][0-9]{0,5})-g([1-9][0-9]{0,8})$`)

// ParseName recognises the names that a cluster gives out.
func ParseName(cluster, text string) (Name, bool) {
	rest, ok := strings.CutPrefix(text, cluster+"-")
	match := namePattern.FindStringSubmatch(rest)
	if !ok || match == nil {
		return Name{}, false
	}
	// The pattern admits only numbers that fit.
	index, _ := strconv.Atoi(match[2])
	generation, _ := strconv.Atoi(match[3])
	return Name{Cluster: cluster, Slot: Slot{Pool: match[1], Index: index}, Generation: generation}, true
}

// SlotIndex reads the slot's number from the name of a machine of any cluster. It is -1 for another text.
func SlotIndex(name string) int {
	rest := name[:max(0, strings.LastIndex(name, "-g"))]
	index, err := strconv.Atoi(rest[strings.LastIndex(rest, "-")+1:])
	if err != nil {
		return -1
	}
	return index
}

// SetAside is what a control plane's VM is called once a restore has taken its place.
func (n Name) SetAside() string { return n.String() + "-set-aside" }
