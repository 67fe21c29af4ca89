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

// given lists the innermost settings that were stated at or under path. A list or a mapping is one setting,
// and so is a block with nothing in it.
func (k *checker) given(path string, value reflect.Value) []string {
	if inner := k.givenIn(path, reflect.Indirect(value), ""); len(inner) > 0 {
		return inner
	}
	isSet := !value.IsZero()
	switch {
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Map:
		isSet = value.Len() > 0
	case len(settingsOf(value)) > 0:
		isSet = false
	}
	if isSet || k.stated[path] {
		return []string{path}
	}
	return nil
}

// givenIn is given for each key of a block but one.
func (k *checker) givenIn(path string, block reflect.Value, except string) (fields []string) {
	for _, s := range settingsOf(block) {
		if s.key != except {
			fields = append(fields, k.given(child(path, s.key), s.value)...)
		}
	}
	return fields
}

// refuse reports a setting that has to go, even if it is encrypted. What else is wrong with it no longer matters.
func (k *checker) refuse(field, message, remedy string) {
	k.problems = slices.DeleteFunc(k.problems, func(p Problem) bool { return slices.Contains(lineage(p.Field), field) })
	delete(k.failed, field)
	k.fail(field, message, remedy)
}
