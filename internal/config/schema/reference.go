package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

const preface = `# Reference

<!-- Generated from the comments in internal/config/spec by: go test ./internal/config/schema -update -->

Every key of ` + "`slipway:cluster`" + `, block by block. [Configuration](configuration.md) has the stack file around it, and the
[accepted forms](stack-file.md#accepted-forms) of each type. A key in bold is required in its block. A [secret](secrets.md) one may be
encrypted, and no other. A key whose default is in neither its column nor its meaning is empty or false.

The column *Change* says what the next update does when the value changes:

| Change | Effect |
|---|---|
| rolls | Replaces the machines that the value applies to, a few at a time. |
| in place | Takes effect without replacing or rebooting a machine. |
| through the channel | Takes effect in place on a machine that has the [maintenance channel](maintenance.md), and replaces any other. |
| fixed | Is refused before anything changes, while the cluster has VMs. |
| grows | An entry is added in place. Removing one is refused. |
| action | Asks the update to do something once. |
`

var changeNames = map[spec.Change]string{
	spec.Rolls: "rolls", spec.InPlace: "in place", spec.Fixed: "fixed", spec.Grows: "grows", spec.Action: "action",
	spec.ThroughChannel: "through the channel",
}

// mostPaths is how many of a block's places are named. A route has dozens.
const mostPaths = 4

// Markdown is a table of keys for each block.
func (m *Model) Markdown() []byte {
	page, paths := []byte(preface), m.paths()
	for _, b := range m.blocks {
		page = fmt.Appendf(page, "\n## %s\n\n%s\n\n", b.Name(), m.whereIs(b, paths[b]))
		page = append(page, "| Key | Type | Default | Change | Meaning |\n|---|---|---|---|---|\n"...)
		keys, places := b.keys, m.placesOf(b, paths)
		if b == m.blocks[0] {
			keys = slices.Concat(fileKeys, keys)
		}
		var names []string
		for i, k := range keys {
			name := "`" + k.name + "`"
			if k.required {
				name = "**" + name + "**"
			}
			names = append(names, name)
			// Neighbours of which the same is said share a row.
			cells := m.cells(b, k, places)
			if i+1 < len(keys) && m.cells(b, keys[i+1], places) == cells {
				continue
			}
			page = fmt.Appendf(page, "| %s | %s |\n", strings.Join(names, ", "), cells)
			names = nil
		}
	}
	return page
}

// cells are those of a key's row, after its name.
func (m *Model) cells(b *block, k key, places []string) string {
	kind := m.typeName(k.of)
	if k.secret || m.isSecret(b) {
		kind += ", secret"
	}
	return strings.Join([]string{kind, m.defaultOf(k, places), changeNames[k.change], cell.Replace(k.meaning)}, " | ")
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
