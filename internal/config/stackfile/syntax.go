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

	"github.com/slipway/slipway/internal/config/spec"
)

// Pulumi's loader has no bounds of its own on these or on depth, and is quadratic in depth and in keys.
const (
	maxExpanded = 2 * spec.MaxBytes
	maxKeys     = 1000

	maxRemarks = 50
)

// checkSyntax looks at the YAML as written, for what Pulumi would choke on, or change or ignore in silence.
// It reports whether the file can be given to Pulumi's loader.
func (r *Report) checkSyntax(data []byte) (loadable bool) {
	root, rest, loadable := r.parse(data)
	if loadable && root != nil {
		r.checkLayout(root)
		r.checkRest(rest, "Pulumi")
	}
	return loadable
}

// parse returns the first document, which is nil in an empty file, and a decoder for what follows.
func (r *Report) parse(data []byte) (root *yaml.Node, rest *yaml.Decoder, loadable bool) {
	if !r.checkBytes(data) {
		return nil, nil, false
	}
	rest = yaml.NewDecoder(bytes.NewReader(data))
	var doc yaml.Node
	if err := rest.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, rest, true
	} else if err != nil {
		r.Problems.Add("", "the file is not valid YAML: "+withoutValues(err), syntaxRemedy(data, err))
		return nil, nil, false
	}
	root = doc.Content[0]
	r.walk(root)
	if extent := spec.ExtentOf(root); extent.Written+extent.Repeated > maxExpanded {
		r.Problems.Add("", fmt.Sprintf("the file's aliases expand to more than the limit of %d MiB", maxExpanded>>20),
			"use fewer aliases, and none inside its own anchor")
	} else if extent.Depth > spec.MaxDepth {
		r.Problems.Add("", fmt.Sprintf("the file is nested more than %d levels deep", spec.MaxDepth), "flatten it")
	}
	return root, rest, len(r.Problems) == 0
}

func (r *Report) checkBytes(data []byte) (ok bool) {
	// The parser reads UTF-16 that starts with its mark.
	isMarked := bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
	switch at := bytes.IndexByte(data, 0); {
	case len(data) > spec.MaxBytes:
		r.Problems.Add("", fmt.Sprintf("the file is larger than the limit of %d MiB", spec.MaxBytes>>20), "check that it is a stack file")
	case at >= 0 && !isMarked:
		r.Problems.Add(fmt.Sprintf("line %d", 1+bytes.Count(data[:at], []byte("\n"))), "holds a NUL byte, as text in UTF-16 does",
			"save all of the file as UTF-8; Windows PowerShell's > and >> write UTF-16, and Add-Content -Encoding utf8 does not")
	default:
		return true
	}
	return false
}

// checkRest refuses whatever follows the first document, since the file's reader takes only that.
func (r *Report) checkRest(dec *yaml.Decoder, reader string) {
	const remedy = "remove the line, or indent it if it is part of a manifest"
	for {
		var next yaml.Node
		switch err := dec.Decode(&next); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			r.Problems.Add("", reader+" ignores the end of the file, from a --- or ... or a line that is indented less than the first: "+withoutValues(err),
				remedy)
			return
		case next.Content[0].ShortTag() != "!!null":
			r.Problems.Add(line(&next), reader+" ignores everything from this --- on", remedy)
			return
		}
	}
}

// What a file picks up when it is copied from a web page or a chat.
var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
	codeFence = regexp.MustCompile("(?m)^```")
	oddSpace  = regexp.MustCompile(`(?m)(^ *|:)[^\P{Zs} ]`)

	innerOddSpace = regexp.MustCompile(`.[^\P{Zs} ].`)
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

func line(n *yaml.Node) string { return fmt.Sprintf("line %d", n.Line) }

// walk visits each node where it is written, and so follows no alias.
func (r *Report) walk(n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		r.keys(n)
	} else if n.Kind == yaml.ScalarNode && n.Style == 0 {
		r.unquoted(n)
	}
	// A name with one looks like the right name in every message. A block of text may well mean it.
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 && innerOddSpace.MatchString(n.Value) && len(r.Warnings) < maxRemarks {
		r.warn(line(n), "holds a non-breaking or wide space, as text from a web page does; unless the name really has one, type an ordinary space")
	}
	for _, child := range n.Content {
		r.walk(child)
	}
}

func (r *Report) problem(n *yaml.Node, message, remedy string) {
	if len(r.Problems) < maxRemarks {
		r.Problems.Add(line(n), message, remedy)
	}
}

func (r *Report) keys(mapping *yaml.Node) {
	if len(mapping.Content) > 2*maxKeys {
		r.problem(mapping, fmt.Sprintf("a mapping has more keys than the limit of %d", maxKeys), "remove some")
		return
	}
	first := map[string]*yaml.Node{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			r.problem(pair[0], "a key is a list or a mapping", "fill in any {{ placeholder }}, or put the value in quotes")
		} else if earlier, repeated := first[key.Value]; repeated {
			r.problem(pair[0], fmt.Sprintf("the key %s is already set on %s", printable(key.Value), line(earlier)), "keep one")
		} else {
			first[key.Value] = pair[0]
		}
	}
}

var (
	plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,17})(\.\d*[1-9])?$`)
	notFinite   = regexp.MustCompile(`(?i)^[+-]?\.(inf|nan)$`)
)

// unquoted warns of a value that reaches the program spelt otherwise, such as 007, 1.0 or 0x1F. The
// value stays out of the text, since it may be a password.
func (r *Report) unquoted(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag != "!!int" && tag != "!!float" || plainNumber.MatchString(n.Value):
	case notFinite.MatchString(n.Value):
		r.problem(n, "a value is infinite or not a number, which Pulumi cannot pass on", "put it in quotes")
	case len(r.Warnings) < maxRemarks:
		r.warn(fmt.Sprintf("%s, column %d", line(n), n.Column),
			"YAML reads this as a number and changes its spelling (1.30 becomes 1.3, 010 becomes 8); put it in quotes to keep it")
	}
}
