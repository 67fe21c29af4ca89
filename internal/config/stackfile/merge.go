package stackfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway/slipway/internal/config/spec"
)

// mergeLayers lays each file's settings over those before it. Mappings merge key by key, and any other value replaces
// the one beneath. Only omit takes anything away.
func mergeLayers(layers []*layer) (merged mapping, problems spec.Problems) {
	var ipFamily any
	for _, l := range layers {
		if stated, found := l.settings["ipFamily"]; found {
			ipFamily = stated
		}
	}
	for _, base := range layers[:len(layers)-1] {
		problems = append(problems, base.checkAlone(ipFamily)...)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	merged = mapping{}
	for _, l := range layers {
		var found spec.Problems
		for _, field := range l.omit {
			if err := omit(merged, field); err != nil {
				found.AddError(spec.OmitKey, err)
			}
		}
		overlay(merged, l.settings, "", reflect.TypeFor[spec.Cluster](), &found)
		problems = append(problems, l.locate(found)...)
	}
	return merged, problems
}

// overlay changes the inherited mapping, which has the given type in package spec. Inside Helm values the type is nil.
func overlay(inherited, own mapping, path string, of reflect.Type, problems *spec.Problems) {
	for _, key := range slices.Sorted(maps.Keys(own)) {
		field, inner := spec.ChildField(path, key), typeAt(of, key)
		value := unwrap(own[key], inner)
		beneath, isInherited := inherited[key]
		switch ownKeys, isMapping := value.(mapping); {
		case isMapping:
			merged, wasMapping := beneath.(mapping)
			if !wasMapping {
				merged = mapping{}
			}
			overlay(merged, ownKeys, field, inner, problems)
			inherited[key] = merged
		case isInherited && isBlank(value) && !isBlank(beneath) && !takesBlanks(of):
			if len(*problems) < maxRemarks {
				problems.Add(field, "has no value, and a base file gives it one",
					"remove the key to keep that value, or name it in "+spec.OmitKey+" to do without it")
			}
		default:
			inherited[key] = value
		}
	}
}

func typeAt(block reflect.Type, key string) reflect.Type {
	if block == nil || block == reflect.TypeFor[spec.Values]() {
		return nil
	}
	of, _ := spec.Declaration(block, key)
	if of != nil && of.Kind() == reflect.Pointer {
		return of.Elem()
	}
	return of
}

// takesBlanks is true where a blank is a value: Helm's null, and an empty label or flag.
func takesBlanks(of reflect.Type) bool {
	return of == nil || of.Kind() == reflect.Map && of.Elem().Kind() != reflect.Struct
}

func isBlank(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && strings.TrimSpace(text) == ""
}

// unwrap opens a mapping that is JSON in a string, which is how `pulumi config set` stores one.
func unwrap(value any, of reflect.Type) any {
	text, isText := value.(string)
	if !isText || of == nil || of.Kind() != reflect.Struct && of.Kind() != reflect.Map {
		return value
	}
	if keys, isMapping := parseMapping(text); isMapping {
		return keys
	}
	return value
}

// omit refuses a key that is not there: it is misspelt, or a base has lost it.
func omit(inherited mapping, field string) error {
	path, err := resource.ParsePropertyPath(field)
	if err != nil || len(path) == 0 {
		return spec.Problem{
			Message: "has " + printable(field) + ", which is not the path of a key",
			Remedy:  `write it like workerPools.batch or registries["docker.io"]`,
		}
	}
	for i, step := range path {
		key, isKey := step.(string)
		value, found := inherited[key]
		switch {
		case !isKey:
			return spec.Problem{Message: "names " + printable(field) + ", which is in a list", Remedy: "state the whole list as you want it"}
		case !found:
			remedy := "remove it from " + spec.OmitKey + ", unless a base file has lost it by mistake"
			if near := spec.Nearest(key, slices.Collect(maps.Keys(inherited))); len(near) > 0 {
				remedy = "did you mean " + printable(near[0]) + "? If not, " + remedy
			}
			return spec.Problem{Message: "names " + printable(field) + ", which no base file has", Remedy: remedy}
		case i == len(path)-1:
			delete(inherited, key)
		default:
			inherited, _ = value.(mapping)
		}
	}
	return nil
}
