package cni

import (
	"fmt"
	"maps"
	"reflect"
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
)

type values = map[string]any

// mapping also takes the exported type, with which a Go program writes its inner maps.
func mapping(value any) (values, bool) {
	if named, ok := value.(spec.Values); ok {
		return named, true
	}
	plain, ok := value.(values)
	return plain, ok
}

// merge does as Helm does: maps are merged, and anything else is replaced.
func merge(base, over values) values {
	merged := values{}
	maps.Copy(merged, base)
	for key, value := range over {
		if outer, isMap := mapping(value); isMap {
			inner, _ := mapping(merged[key])
			value = merge(inner, outer)
		}
		merged[key] = value
	}
	return merged
}

// at returns what is at a path of keys, or nil.
func at(value any, path ...string) any {
	for _, key := range path {
		inner, _ := mapping(value)
		value = inner[key]
	}
	return value
}

// number reads a whole number of any type, also in quotes. Anything else is zero.
func number(value any) int {
	n, _ := strconv.Atoi(fmt.Sprint(value))
	return n
}

// list copies a list of any type. Anything else is nil.
func list(value any) (elements []any) {
	if slice := reflect.ValueOf(value); slice.Kind() == reflect.Slice {
		elements = []any{}
		for _, element := range slice.Seq2() {
			elements = append(elements, element.Interface())
		}
	}
	return elements
}
