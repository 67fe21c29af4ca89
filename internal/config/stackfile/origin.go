package stackfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/config/spec"
)

// fieldDepth is that of the deepest setting, endpoint.aws.internal.listeners[0].ingress[0].cidrs[0].
const fieldDepth = 9

// linesOf takes a mapping whose aliases are known to be within the limits.
func linesOf(root *yaml.Node) map[string]int {
	lines := map[string]int{}
	addLines(lines, "", root, fieldDepth)
	return lines
}

func addLines(lines map[string]int, path string, n *yaml.Node, depth int) {
	if depth == 0 {
		return
	}
	switch n.Kind {
	case yaml.AliasNode:
		addLines(lines, path, n.Alias, depth)
	case yaml.SequenceNode:
		for i, entry := range n.Content {
			field := spec.ItemField(path, i)
			lines[field] = entry.Line
			addLines(lines, field, entry, depth-1)
		}
	case yaml.MappingNode:
		// The first of the merged mappings wins, and the mapping's own keys win over all.
		if merged := valueOf(n, "<<"); merged != nil && merged.Kind == yaml.SequenceNode {
			for _, one := range slices.Backward(merged.Content) {
				addLines(lines, path, one, depth)
			}
		} else if merged != nil {
			addLines(lines, path, merged, depth)
		}
		for pair := range slices.Chunk(n.Content, 2) {
			field := spec.ChildField(path, pair[0].Value)
			lines[field] = pair[0].Line
			addLines(lines, field, pair[1], depth-1)
		}
	}
}

// linesOfStack is empty for a file that cannot be read, and lacks what the stack has from its project or from ESC.
func linesOfStack(path string) map[string]int {
	data, err := readRegular(path)
	if err != nil {
		return nil
	}
	root, _, loadable := new(Report).parse(data)
	if !loadable || root == nil || root.Kind != yaml.MappingNode {
		return nil
	}
	config := valueOf(root, "config")
	if config == nil || config.Kind != yaml.MappingNode {
		return nil
	}
	for _, key := range []string{ClusterKey, "cluster"} {
		if cluster := valueOf(config, key); cluster != nil {
			return linesOf(cluster)
		}
	}
	return nil
}

// place says where the file has a field, or else the innermost block around it.
func (l *layer) place(field string) string {
	for _, path := range slices.Backward(spec.Lineage(field)) {
		if line, found := l.lines[path]; found {
			return fmt.Sprintf(" (%s, line %d)", l.file, line)
		}
	}
	return ""
}

// locate is for problems in this file's own settings.
func (l *layer) locate(problems spec.Problems) spec.Problems {
	for i, p := range problems {
		problems[i].Message += l.place(p.Field)
	}
	return problems
}

// Beneath is for a program that lays settings of its own over these fields, so that no file is blamed for them.
func (m Merged) Beneath(fields []string) Merged {
	m.overridden = fields
	return m
}

// origins returns a function that says where a field's value was written. It says nothing of a default, or of a key
// that is missing.
func (m Merged) origins() func(field string) string {
	values := map[string]any{}
	walk("", m.settings, fieldDepth, func(field string, value any) { values[field] = value })
	stated := make([]map[string]bool, len(m.layers))
	for i, l := range m.layers {
		stated[i] = map[string]bool{}
		walk("", l.settings, fieldDepth, func(field string, _ any) { stated[i][field] = true })
	}
	return func(field string) string {
		if slices.ContainsFunc(m.overridden, func(other string) bool { return spec.Overlaps(field, other) }) {
			return ""
		}
		for _, path := range slices.Backward(spec.Lineage(field)) {
			value, found := values[path]
			if _, isMapping := value.(mapping); path == "" || isMapping && path != field {
				return ""
			}
			for i, l := range slices.Backward(m.layers) {
				if found && stated[i][path] {
					return l.place(field)
				}
			}
		}
		return ""
	}
}

// Locate adds the file and the line to each problem with a value, if the stack extends any file.
func (m Merged) Locate(problems spec.Problems) spec.Problems {
	if len(problems) == 0 {
		return problems
	}
	origin, located := m.origins(), slices.Clone(problems)
	for i, p := range located {
		located[i].Message += origin(p.Field)
	}
	return located
}

// problemLine is a problem in the text of an error, as spec.Problems writes one.
var problemLine = regexp.MustCompile(`(?m)^ *(\S+): .*$`)

// LocateError is Locate for an error, which may have come through Pulumi as text.
func (m Merged) LocateError(err error) error {
	if err == nil || len(m.layers) == 0 {
		return err
	}
	if problems, ok := errors.AsType[spec.Problems](err); ok && problems.Error() == err.Error() {
		return m.Locate(problems)
	}
	origin := m.origins()
	text := problemLine.ReplaceAllStringFunc(err.Error(), func(line string) string {
		if locatedLine.MatchString(line) {
			return line
		}
		field, _, _ := strings.Cut(strings.TrimSpace(line), ": ")
		return line + origin(field)
	})
	return locatedError{text, err}
}

var locatedLine = regexp.MustCompile(`, line \d+\)$`)

type locatedError struct {
	text  string
	cause error
}

func (e locatedError) Error() string { return e.text }
func (e locatedError) Unwrap() error { return e.cause }
