package machine

import (
	"testing"

	"github.com/slipway/slipway/internal/config/spec/spectest"
)

var (
	ours = map[string]Name{
		"prod-cp-0-g1":            {"prod", Slot{"cp", 0}, 1},
		"prod-big-memory-12-g345": {"prod", Slot{"big-memory", 12}, 345},
		"prod-a-1-g2-3-g4":        {"prod", Slot{"a-1-g2", 3}, 4},
	}
	notOurs = []string{
		"", "prod", "cp-0-g1", "dev-cp-0-g1", "production-cp-0-g1", "prod-0-g1", "prod-cp-0", "prod-cp-0-g0", "prod-cp-00-g1",
		"prod-cp-0-g01", "prod-cp-0-g1-copy", "prod-cp-0-g1\n", "prod-cp-0-g99999999999999999999",
	}
)

func TestParseName(t *testing.T) {
	for text, want := range ours {
		if got, ok := ParseName("prod", text); !ok || got != want {
			t.Errorf("%q: got %#v, %t", text, got, ok)
		}
	}
	for _, text := range notOurs {
		if got, ok := ParseName("prod", text); ok {
			t.Errorf("%q was taken for %#v", text, got)
		}
	}
}

// Were there two spellings of one name, somebody else's VM could be taken for ours.
func FuzzParseName(f *testing.F) {
	for text := range ours {
		f.Add("prod", text)
	}
	for _, text := range notOurs {
		f.Add("prod", text)
	}
	f.Fuzz(func(t *testing.T, cluster, text string) {
		name, ok := ParseName(cluster, text)
		if ok && (name.String() != text || name.Cluster != cluster || name.Index < 0 || name.Generation < 1) || !ok && name != (Name{}) {
			t.Fatalf("%q gave %#v, %t", text, name, ok)
		}
	})
}

func TestWantedBy(t *testing.T) {
	cluster := spectest.Cluster(t)
	for slot, want := range map[Slot]bool{
		{"cp", 2}:      true,
		{"cp", 3}:      false,
		{"general", 1}: true,
		{"general", 2}: false,
		{"gone", 0}:    false,
	} {
		if got := slot.WantedBy(cluster); got != want {
			t.Errorf("%v: got %t", slot, got)
		}
	}
}
