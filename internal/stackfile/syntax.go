package stackfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/spec"
)

// Pulumi's loader has no bounds of its own on these, and is quadratic in the last two.
const (
	maxExpanded = 2 * spec.MaxBytes
	maxDepth    = 100
	maxKeys     = 1000

	maxRemarks = 50
)

var topKeys = []string{"config", "secretsprovider", "encryptedkey", "encryptionsalt", "environment"}

// checkSyntax looks at the YAML as written, for what Pulumi would choke on, or change or ignore in silence.
func (r *Report) checkSyntax(data []byte) {
	dec := yaml.NewDecoder(bytes.NewReader(data))
	var doc, next yaml.Node
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return
	} else if err != nil {
		r.Problems.Add("", "the file is not valid YAML: "+withoutValues(err), syntaxRemedy(data, err))
		return
	}
	if dec.Decode(&next) == nil && next.Content[0].ShortTag() != "!!null" {
		r.warn(line(&next), "Pulumi ignores everything from this --- on")
	}
	root := doc.Content[0]
	w := walker{report: r, measured: map[*yaml.Node]measure{}}
	if m := w.walk(root); m.size > maxExpanded {
		r.Problems.Add("", fmt.Sprintf("the file's aliases expand to more than the limit of %d MiB", maxExpanded>>20), "use fewer aliases, and none inside its own anchor")
	} else if m.depth > maxDepth {
		r.Problems.Add("", fmt.Sprintf("the file is nested more than %d levels deep", maxDepth), "flatten it")
	}
	r.checkLayout(root)
}

// What a file picks up when it is copied from a web page or a chat.
var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
	codeFence = regexp.MustCompile("(?m)^```")
	oddSpace  = regexp.MustCompile(`(?m)(^ *|:)[^\P{Zs} ]`)
)

func syntaxRemedy(data []byte, err error) string {
	switch {
	case strings.Contains(err.Error(), "UTF-"):
		return "save the file as UTF-8"
	case strings.Contains(err.Error(), "unknown anchor"):
		return "put a value that starts with * in quotes, or define the anchor before its alias"
	case codeFence.Match(data):
		return "remove the ``` lines, which belong to Markdown"
	case oddSpace.Match(data):
		before := data[:oddSpace.FindIndex(data)[0]]
		return fmt.Sprintf("replace the non-breaking or wide space on line %d with an ordinary one", 1+bytes.Count(before, []byte("\n")))
	case tabIndent.Match(data):
		return "indent with spaces, not tabs"
	}
	return "check the indentation there, and put a value that starts with a symbol or holds a colon in quotes"
}

// checkLayout checks the two levels that belong to Pulumi.
func (r *Report) checkLayout(root *yaml.Node) {
	const remedy = "start the file with config:, and indent " + ClusterKey + ": under it"
	if root.Kind != yaml.MappingNode {
		if root.ShortTag() != "!!null" {
			r.Problems.Add("", "the file is not a mapping, so it is not a stack file", remedy)
		}
		return
	}
	settings := valueOf(root, "config")
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0].Value
		switch near := spec.Nearest(key, topKeys); {
		case slices.Contains(topKeys, key) || len(r.Warnings)+len(r.Problems) >= maxRemarks:
		case strings.HasPrefix(key, project+":") || strings.HasPrefix(key, "vsphere:") || strings.HasPrefix(key, "aws:"):
			r.Problems.Add(printable(key), "is outside config, where Pulumi ignores it", "indent it under config:")
		case len(near) > 0:
			r.warn(printable(key), "Pulumi ignores this key; did you mean "+near[0]+"?")
		}
	}
	switch {
	case settings == nil || settings.ShortTag() == "!!null":
	case settings.Kind != yaml.MappingNode:
		r.Problems.Add("config", "is not a mapping", remedy)
	case valueOf(settings, "cluster") != nil && valueOf(settings, ClusterKey) != nil:
		r.Problems.Add(ClusterKey, "is also set as cluster, and Pulumi would pick one of the two at random", "keep one")
	}
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value != key {
			continue
		}
		if pair[1].Kind == yaml.AliasNode {
			return pair[1].Alias
		}
		return pair[1]
	}
	return nil
}

func line(n *yaml.Node) string { return fmt.Sprintf("line %d", n.Line) }

// measure is a node's size in bytes and its depth, with aliases expanded.
type measure struct{ size, depth int }

// walker visits each node once, however many aliases point to it.
type walker struct {
	report   *Report
	measured map[*yaml.Node]measure
}

func (w *walker) walk(n *yaml.Node) measure {
	if n.Kind == yaml.AliasNode {
		if m, done := w.measured[n.Alias]; done {
			return m
		}
		return measure{size: maxExpanded + 1} // The alias is inside its own anchor.
	}
	if n.Kind == yaml.MappingNode {
		w.keys(n)
	} else if n.Kind == yaml.ScalarNode && n.Style == 0 {
		w.unquoted(n)
	}
	m := measure{size: len(n.Value) + 1}
	for _, child := range n.Content {
		c := w.walk(child)
		m = measure{size: min(m.size+c.size, maxExpanded+1), depth: max(m.depth, c.depth+1)}
	}
	if n.Anchor != "" {
		w.measured[n] = m
	}
	return m
}

func (w *walker) problem(n *yaml.Node, message, remedy string) {
	if len(w.report.Problems) < maxRemarks {
		w.report.Problems.Add(line(n), message, remedy)
	}
}

func (w *walker) keys(mapping *yaml.Node) {
	if len(mapping.Content) > 2*maxKeys {
		w.problem(mapping, fmt.Sprintf("a mapping has more keys than the limit of %d", maxKeys), "remove some")
		return
	}
	first := map[string]*yaml.Node{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			w.problem(pair[0], "a key is a list or a mapping", "fill in any {{ placeholder }}, or put the value in quotes")
		} else if earlier, repeated := first[key.Value]; repeated {
			w.problem(pair[0], fmt.Sprintf("the key %s is already set on %s", printable(key.Value), line(earlier)), "keep one")
		} else {
			first[key.Value] = pair[0]
		}
	}
}

var (
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d*[1-9])?$`)
	notFinite   = regexp.MustCompile(`(?i)^[+-]?\.(inf|nan)$`)
)

// unquoted warns of a value that reaches the program spelt otherwise, such as 007, 1.0 or 0x1F. The program
// cannot notice that. The value stays out of the text, since it may be a password.
func (w *walker) unquoted(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag != "!!int" && tag != "!!float" || plainNumber.MatchString(n.Value):
	case notFinite.MatchString(n.Value):
		w.problem(n, "a value is infinite or not a number, which Pulumi cannot pass on", "put it in quotes")
	case len(w.report.Warnings) < maxRemarks:
		w.report.warn(fmt.Sprintf("%s, column %d", line(n), n.Column),
			"YAML reads this as a number and changes its spelling (1.30 becomes 1.3, 010 becomes 8); put it in quotes to keep it")
	}
}
