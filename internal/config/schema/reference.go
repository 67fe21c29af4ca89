package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const preface = `# Reference

<!-- Generated from the comments in internal/config/spec by: go test ./internal/config/schema -update -->

Every key of ` + "`slipway:cluster`" + `, block by block. [Configuration](configuration.md) has the defaults, what a change does, and the
[accepted forms](configuration.md#accepted-forms) of each type. A key in bold is required in its block. A [secret](secrets.md) one may be
encrypted, and no other.
`

// mostPaths is how many of a block's places are named. A route has dozens.
const mostPaths = 4

// Markdown is a table of keys for each block.
func (m *Model) Markdown() []byte {
	page, paths := []byte(preface), m.paths()
	for _, b := range m.blocks {
		page = fmt.Appendf(page, "\n## %s\n\n%s\n\n| Key | Type | Meaning |\n|---|---|---|\n", b.Name(), m.whereIs(b, paths[b]))
		var names []string
		for i, k := range b.keys {
			name := "`" + k.name + "`"
			if k.required {
				name = "**" + name + "**"
			}
			// Neighbours of which the same is said share a row.
			if names = append(names, name); i+1 < len(b.keys) && b.keys[i+1].meaning == k.meaning && b.keys[i+1].of == k.of && b.keys[i+1].secret == k.secret {
				continue
			}
			kind := m.typeName(k.of)
			if k.secret || m.isSecret(b) {
				kind += ", secret"
			}
			page = fmt.Appendf(page, "| %s | %s | %s |\n", strings.Join(names, ", "), kind, cell.Replace(k.meaning))
			names = nil
		}
	}
	return page
}

var cell = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`)

func (m *Model) whereIs(b *block, paths []string) string {
	var owners []string
	for _, owner := range m.blocks {
		if slices.Contains(owner.embedded, b) {
			owners = append(owners, link(owner.Type))
		}
	}
	note := "Part of " + strings.Join(owners, " and ") + "."
	if len(paths) > 0 {
		note = "At `" + strings.Join(paths[:min(len(paths), mostPaths)], "`, `") + "`"
		if len(paths) > mostPaths {
			note += " and more"
		}
		note += "."
	}
	for _, inner := range b.embedded {
		note += " It also takes the keys of " + link(inner.Type) + "."
	}
	return note
}

func (m *Model) typeName(t reflect.Type) string {
	if f, ok := forms[t]; ok {
		return f.name
	}
	switch t.Kind() {
	case reflect.String:
		return "`" + strings.Join(m.choices(t), "`, `") + "`"
	case reflect.Pointer:
		return m.typeName(t.Elem())
	case reflect.Slice:
		return "list of " + m.typeName(t.Elem())
	case reflect.Map:
		return "mapping to " + m.typeName(t.Elem())
	}
	return link(t)
}

func link(t reflect.Type) string {
	return fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(t.Name()))
}
