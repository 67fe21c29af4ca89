package schema

import (
	"reflect"
	"testing"

	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/testutil/golden"
)

// A key has a line for being optional, so that it cannot become required, and one for each value that it offers.
func TestTheKeysOnlyGrow(t *testing.T) {
	m, _ := generated(t)
	lines := stackfile.VSphereKeys()
	for b, paths := range m.paths() {
		for _, path := range paths {
			for _, k := range b.allKeys() {
				name, of := path+"."+k.name, k.of
				if of.Kind() == reflect.Pointer {
					of = of.Elem()
				}
				lines = append(lines, name+" "+of.String())
				if !k.required {
					lines = append(lines, name+" is optional")
				}
				for _, choice := range m.choices(innermost(of)) {
					lines = append(lines, name+" = "+choice)
				}
			}
		}
	}
	golden.CheckGrowth(t, "keys.txt", lines)
}
