// Package schema derives the stack file's JSON Schema and its reference from the types of package spec and
// their comments. Its test writes both: go test ./internal/config/schema -update.
package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
)

// Model is every block of settings, the cluster's first.
type Model struct {
	source source
	blocks []*block
}

// block is a struct whose fields are keys.
type block struct {
	reflect.Type
	keys []key
	// embedded blocks lend it their keys.
	embedded []*block
}

type key struct {
	name, meaning string
	// field is its name in Go.
	field    string
	of       reflect.Type
	required bool
	secret   bool
	// plain is set if it cannot be a Pulumi input.
	plain bool
	// change is empty for a block.
	change spec.Change
}

// Load reads the comments of package spec from its directory. It refuses a key that none of them describes.
func Load(dir string) (*Model, error) {
	source, err := readSource(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{source: source}
	return m, m.visit(reflect.TypeFor[spec.Cluster]())
}

func (m *Model) block(t reflect.Type) *block {
	if i := slices.IndexFunc(m.blocks, func(b *block) bool { return b.Type == t }); i >= 0 {
		return m.blocks[i]
	}
	return nil
}

func (m *Model) visit(t reflect.Type) error {
	t = innermost(t)
	if m.isLeaf(t) || m.block(t) != nil {
		return nil
	}
	if t.Kind() != reflect.Struct {
		return fmt.Errorf("the type %s has no form in a stack file; add it to forms", t)
	}
	b := &block{Type: t}
	m.blocks = append(m.blocks, b)
	var problems []error
	for field := range t.Fields() {
		name, options := tagOf(field)
		if name == "" && !field.Anonymous {
			continue
		}
		problems = append(problems, m.visit(field.Type))
		if field.Anonymous {
			b.embedded = append(b.embedded, m.block(field.Type))
			continue
		}
		// A block may be left out where the pools state all of it, which they cannot do for the control plane.
		inheritable := m.block(field.Type) != nil && field.Type != reflect.TypeFor[spec.ControlPlane]()
		k := key{name: name, meaning: m.meaning(t, field), of: field.Type, required: options == "" && !inheritable, secret: spec.IsSecret(field)}
		k.field, k.plain, k.change = field.Name, spec.IsPlain(field), spec.ChangeOf(field)
		if k.meaning == "" {
			problems = append(problems, fmt.Errorf("spec.%s.%s has no comment; add one", t.Name(), field.Name))
		}
		b.keys = append(b.keys, k)
	}
	return errors.Join(problems...)
}

// isSecret tells a block that is written only under secret keys.
func (m *Model) isSecret(b *block) bool {
	found := false
	for _, owner := range m.blocks {
		for _, k := range owner.keys {
			if innermost(k.of) != b.Type {
				continue
			}
			found = true
			if !k.secret {
				return false
			}
		}
	}
	return found
}

// allKeys includes those of the embedded blocks.
func (b *block) allKeys() []key {
	keys := slices.Clone(b.keys)
	for _, inner := range b.embedded {
		keys = append(keys, inner.allKeys()...)
	}
	return keys
}

func (m *Model) isLeaf(t reflect.Type) bool {
	_, isForm := forms[t]
	return isForm || len(m.choices(t)) > 0
}

// choices are the constants of a type of text.
func (m *Model) choices(t reflect.Type) []string {
	if t.Kind() != reflect.String {
		return nil
	}
	return m.source.constants[t.Name()]
}

// innermost is what a list or a mapping holds, or a pointer points to.
func innermost(t reflect.Type) reflect.Type {
	if _, isForm := forms[t]; !isForm && slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind()) {
		return innermost(t.Elem())
	}
	return t
}

func tagOf(field reflect.StructField) (name, options string) {
	name, options, _ = strings.Cut(field.Tag.Get("json"), ",")
	return name, options
}

// paths lists where each block can be written, outermost first. One that is only ever embedded has none.
func (m *Model) paths() map[*block][]string {
	type place struct {
		*block
		prefix string
	}
	paths := map[*block][]string{m.blocks[0]: {stackfile.ClusterKey}}
	for queue := []place{{m.blocks[0], ""}}; len(queue) > 0; queue = queue[1:] {
		for _, k := range queue[0].allKeys() {
			if inner := m.block(innermost(k.of)); inner != nil {
				path := queue[0].prefix + k.name + map[reflect.Kind]string{reflect.Slice: "[]", reflect.Map: ".<name>"}[k.of.Kind()]
				paths[inner], queue = append(paths[inner], path), append(queue, place{inner, path + "."})
			}
		}
	}
	return paths
}
