package spec

import (
	"reflect"
	"strings"
	"sync"
)

// Change is what an update does when a setting of a live cluster changes. Each setting declares its own in the tag change.
// A block has none.
type Change string

// The changes.
const (
	// Rolls replaces the machines that the setting applies to. Such a setting is part of their shape.
	Rolls Change = "rolls"
	// InPlace takes effect without replacing or rebooting a machine.
	InPlace Change = "inPlace"
	// ThroughChannel is InPlace for a machine that has the maintenance channel, and Rolls for any other.
	ThroughChannel Change = "throughChannel"
	// Fixed is refused while the cluster has VMs.
	Fixed Change = "fixed"
	// Grows is for a list that can gain entries in place, and lose none.
	Grows Change = "grows"
	// Action asks the update to do something once, and describes nothing that lasts.
	Action Change = "action"
)

// ChangeOf reads a setting's declaration.
func ChangeOf(field reflect.StructField) Change { return Change(field.Tag.Get("change")) }

// Setting is a key that holds a value, and no further settings.
type Setting struct {
	// Field is its path from the block that was listed.
	Field  string
	Change Change
	Secret bool
	Value  reflect.Value
}

// Settings lists those of a block and of all blocks in it, whether or not they are set.
func Settings[Block any](block Block) []Setting {
	return appendSettings(make([]Setting, 0, 64), Setting{Value: reflect.ValueOf(block)})
}

func appendSettings(all []Setting, block Setting) []Setting {
	enter := func(field string, value reflect.Value) {
		all = appendSettings(all, Setting{Field: field, Secret: block.Secret, Value: value})
	}
	switch value := block.Value; value.Kind() {
	case reflect.Pointer:
		enter(block.Field, value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			enter(item(block.Field, i), value.Index(i))
		}
	case reflect.Map:
		for name, entry := range value.Seq2() {
			enter(child(block.Field, name.String()), entry)
		}
	case reflect.Struct:
		for i, field := range declarationsOf(value.Type()) {
			s := Setting{Field: under(block.Field, field.key), Change: field.change, Secret: block.Secret || field.secret, Value: value.Field(i)}
			switch {
			case field.embedded:
				enter(block.Field, s.Value)
			case s.Change != "":
				all = append(all, s)
			case field.key != "":
				all = appendSettings(all, s)
			}
		}
	}
	return all
}

// declaration is what a field's type and tags say.
type declaration struct {
	key              string
	change           Change
	secret, embedded bool
}

// declarations has a []declaration for each type of block. Reading the tags anew would take most of a plan's time.
var declarations sync.Map

func declarationsOf(block reflect.Type) []declaration {
	if known, found := declarations.Load(block); found {
		return known.([]declaration)
	}
	var fields []declaration
	for field := range block.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields = append(fields, declaration{key, ChangeOf(field), IsSecret(field), field.Anonymous})
	}
	declarations.Store(block, fields)
	return fields
}
