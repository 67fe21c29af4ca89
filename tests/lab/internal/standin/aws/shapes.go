//go:build linux

package aws

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	"google.golang.org/protobuf/types/known/structpb"
)

// change is what happens to a value on its way to the bridge. Its negation is the way back.
type change int

const (
	toSingle change = -1
	toList   change = 1
)

// rename is a top-level property that the two sides spell or shape differently.
type rename struct {
	official, bridged string
	change            change
}

func (r rename) reversed() rename { return rename{r.bridged, r.official, -r.change} }

// toBridge rewrites properties in place.
func (k kind) toBridge(all ...*structpb.Struct) error {
	for _, properties := range all {
		for _, name := range k.refused {
			if _, set := properties.GetFields()[name]; set {
				return notModelled(fmt.Sprintf("the input %s of %s", name, k.terraform))
			}
		}
		for _, r := range k.renames {
			if n := len(properties.GetFields()[r.official].GetListValue().GetValues()); r.change == toSingle && n > 1 {
				return fmt.Errorf("%s takes one item, not %d", r.official, n)
			}
			r.apply(properties)
		}
	}
	return nil
}

// toOfficial undoes toBridge.
func (k kind) toOfficial(all ...*structpb.Struct) {
	for _, properties := range all {
		for _, r := range k.renames {
			r.reversed().apply(properties)
		}
	}
}

func (r rename) apply(properties *structpb.Struct) {
	if value, ok := properties.GetFields()[r.official]; ok {
		delete(properties.Fields, r.official)
		properties.Fields[r.bridged] = r.change.apply(value)
	}
}

// apply leaves nulls and unknowns as they are, and secrets secret.
func (c change) apply(value *structpb.Value) *structpb.Value {
	object, list := value.GetStructValue(), value.GetListValue()
	switch {
	case object.GetFields()[sig.Key].GetStringValue() == sig.Secret:
		object.Fields["value"] = c.apply(object.Fields["value"])
	case c == toList && object != nil:
		return structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{value}})
	case c == toSingle && len(list.GetValues()) > 0:
		return list.Values[0]
	case c == toSingle && list != nil:
		return structpb.NewNullValue()
	}
	return value
}

// path rewrites a property path such as aliases[0].name.
func (r rename) path(path string) string {
	rest, found := strings.CutPrefix(path, r.official)
	if !found || rest != "" && rest[0] != '.' && rest[0] != '[' {
		return path
	}
	switch {
	case r.change == toSingle && strings.HasPrefix(rest, "["):
		_, rest, _ = strings.Cut(rest, "]")
	case r.change == toList && rest != "":
		rest = "[0]" + rest
	}
	return r.bridged + rest
}

func (k kind) bridgedPath(path string) string {
	for _, r := range k.renames {
		path = r.path(path)
	}
	return path
}

func (k kind) officialPath(path string) string {
	for _, r := range k.renames {
		path = r.reversed().path(path)
	}
	return path
}

func rewrite(f func(string) string, lists ...[]string) {
	for _, paths := range lists {
		for i, path := range paths {
			paths[i] = f(path)
		}
	}
}
