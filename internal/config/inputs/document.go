// Package inputs turns a program's arguments, any of which may be another resource's output, into a cluster's settings.
package inputs

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Document is settings in the form of the stack key slipway:cluster. It holds Documents, lists, plain values and outputs.
type Document map[string]any

// The tags on the fields of a struct of arguments. keyTag names a setting, and documentTag marks untyped settings
// that the typed ones are laid over. A field with neither is no setting.
const (
	keyTag      = "setting"
	documentTag = "document"
)

// Collect reads a struct of arguments, or a pointer to one, and leaves out what is not set.
func Collect[Args any](args Args) Document {
	document, _ := collect(reflect.ValueOf(args)).(Document)
	return document
}

func collect(value reflect.Value) any {
	if !value.IsValid() {
		return nil
	}
	if output, ok := value.Interface().(pulumi.Output); ok {
		return output
	}
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return collect(value.Elem())
	case reflect.Slice:
		list := make([]any, value.Len())
		for i := range list {
			list[i] = collect(value.Index(i))
		}
		return list
	case reflect.Map:
		document := Document{}
		for key, element := range value.Seq2() {
			document[fmt.Sprint(key)] = collect(element)
		}
		return document
	case reflect.Struct:
		return collectFields(value)
	}
	return value.Interface()
}

// collectFields leaves a struct that holds no arguments, such as an address, to its JSON.
func collectFields(args reflect.Value) any {
	untyped, typed, isArgs := Document{}, Document{}, false
	for field, value := range args.Fields() {
		key, isDocument := field.Tag.Get(keyTag), field.Tag.Get(documentTag) != ""
		isArgs = isArgs || key != ""
		switch {
		case value.IsZero():
		case isDocument:
			untyped = collect(value).(Document)
		case key != "":
			typed[key] = collect(value)
		}
	}
	if !isArgs {
		return args.Interface()
	}
	return typed.Over(untyped)
}

// Over merges mappings key by key. Anything else replaces what the base has.
func (d Document) Over(base Document) Document {
	merged := Document{}
	maps.Copy(merged, base)
	for key, value := range d {
		inner, isMapping := value.(Document)
		under, wasMapping := merged[key].(Document)
		if isMapping && wasMapping {
			value = inner.Over(under)
		}
		merged[key] = value
	}
	return merged
}

// After makes a resource depend on those that the document's outputs come from, so that it is deleted before them.
func (d Document) After() pulumi.ResourceOption {
	var outputs []any
	walk("", d, func(_ string, leaf any) any {
		if output, ok := leaf.(pulumi.Output); ok {
			outputs = append(outputs, output)
		}
		return leaf
	})
	if len(outputs) == 0 {
		return pulumi.Composite()
	}
	return pulumi.DependsOnInputs(pulumi.All(outputs...).ApplyT(func([]any) []pulumi.Resource { return nil }).(pulumi.ResourceArrayOutput))
}
