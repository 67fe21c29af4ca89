package spec

import (
	"reflect"
	"slices"
	"strings"
)

// setting is one key of a block.
type setting struct {
	key   string
	value reflect.Value
}

// settingsOf lists a struct's keys. A single value, such as an address, has none.
func settingsOf(block reflect.Value) (settings []setting) {
	if block.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(block.Type()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
			settings = append(settings, setting{key, block.FieldByIndex(field.Index)})
		}
	}
	return settings
}

// Declaration looks a key up in a block, a mapping or a list. The type is nil if there is no such key.
func Declaration(in reflect.Type, key string) (of reflect.Type, secret bool) {
	switch in.Kind() {
	case reflect.Pointer:
		return Declaration(in.Elem(), key)
	case reflect.Map, reflect.Slice:
		return in.Elem(), false
	}
	if field, ok := fieldOf(in, key); ok {
		return field.Type, IsSecret(field)
	}
	return nil, false
}

// fieldOf looks a key up in a block.
func fieldOf(block reflect.Type, key string) (reflect.StructField, bool) {
	if block.Kind() == reflect.Pointer {
		block = block.Elem()
	}
	if block.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(block) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key {
				return field, true
			}
		}
	}
	return reflect.StructField{}, false
}

func isBlock(of reflect.Type) bool {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, of.Kind()) {
		of = of.Elem()
	}
	return len(settingsOf(reflect.New(of).Elem())) > 0
}

// These keys of slipway:cluster say which files its settings are merged over. They are gone from what is decoded.
const (
	ExtendsKey = "extends"
	OmitKey    = "omit"
)
