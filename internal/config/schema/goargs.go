package schema

import (
	_ "embed"
	"fmt"
	"go/format"
	"reflect"
	"strings"
	"text/template"

	"github.com/slipway/slipway/internal/config/spec"
)

// argsTemplate has the components' arguments that are no settings.
//
//go:embed args.go.tmpl
var argsTemplate string

// GoArgs is the source of the components' typed arguments: one struct for each block of settings.
func (m *Model) GoArgs() ([]byte, error) {
	written := map[*block]bool{}
	settingsOf := func(name string) (string, error) {
		for _, b := range m.blocks {
			if b.Name() == name {
				written[b] = true
				return m.goFields(b), nil
			}
		}
		return "", fmt.Errorf("package spec has no block %s", name)
	}
	file, err := template.New("").Funcs(template.FuncMap{"settingsOf": settingsOf}).Parse(argsTemplate)
	if err != nil {
		return nil, err
	}
	var source strings.Builder
	if err := file.Execute(&source, nil); err != nil {
		return nil, err
	}
	paths := m.paths()
	for _, b := range m.blocks {
		if !written[b] && len(paths[b]) > 0 {
			fmt.Fprintf(&source, "\n// %sArgs are the settings under %s.\ntype %[1]sArgs struct {\n%[3]s}\n", b.Name(), paths[b][0], m.goFields(b))
		}
	}
	return format.Source([]byte(source.String()))
}

func (m *Model) goFields(b *block) string {
	var fields strings.Builder
	var described string
	for _, k := range b.allKeys() {
		name := k.field
		// ClusterArgs.VCenter is the server and the account.
		if k.of == reflect.TypeFor[spec.Trust]() {
			name = "VCenterTrust"
		}
		// Keys that share a description stand together under it.
		if k.meaning != described {
			fmt.Fprintf(&fields, "// %s\n", k.meaning)
		}
		described = k.meaning
		fmt.Fprintf(&fields, "%s %s `setting:%q`\n", name, m.goType(k.of, k.plain), k.name)
	}
	return fields.String()
}

func (m *Model) goType(t reflect.Type, plain bool) string {
	if b := m.block(innermost(t)); b != nil {
		container := map[reflect.Kind]string{reflect.Struct: "*", reflect.Pointer: "*", reflect.Slice: "[]", reflect.Map: "map[string]"}
		return container[t.Kind()] + b.Name() + "Args"
	}
	if plain {
		return m.plainGoType(t)
	}
	switch {
	case t == reflect.TypeFor[spec.Values]():
		return "pulumi.MapInput"
	case t.Kind() == reflect.Slice:
		return "pulumi.StringArrayInput"
	case t.Kind() == reflect.Map:
		return "pulumi.StringMapInput"
	case innermost(t) == reflect.TypeFor[int]():
		return "pulumi.IntPtrInput"
	}
	return "pulumi.StringPtrInput"
}

// plainGoType is text for all that a stack file writes as text, but for a choice.
func (m *Model) plainGoType(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return "*" + m.plainGoType(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[]" + m.plainGoType(t.Elem())
	case t == reflect.TypeFor[int]() || t == reflect.TypeFor[bool]() || len(m.choices(t)) > 0:
		return t.Name()
	}
	return "string"
}
