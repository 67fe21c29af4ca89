package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// Extent is what a piece of YAML comes to once its aliases are expanded, which a parser does without a bound on memory.
type Extent struct {
	// Written counts the bytes of the keys and values in the text, and Repeated those that aliases add.
	Written, Repeated int
	Depth             int
}

// endless is far above every limit, and cannot overflow when it is added to itself.
const endless = 1 << 29

func (e Extent) beside(other Extent) Extent {
	return Extent{min(e.Written+other.Written, endless), min(e.Repeated+other.Repeated, endless), max(e.Depth, other.Depth)}
}

// ExtentOf visits each node once, however many aliases point to it.
func ExtentOf(root *yaml.Node) Extent { return anchors{}.measure(root) }

type anchors map[*yaml.Node]Extent

func (a anchors) measure(n *yaml.Node) Extent {
	if n.Kind == yaml.AliasNode {
		target, done := a[n.Alias]
		if !done {
			return Extent{Repeated: endless} // The alias is inside its own anchor.
		}
		return Extent{Repeated: min(target.Written+target.Repeated, endless), Depth: target.Depth}
	}
	e := Extent{Written: len(n.Value) + 1}
	for _, child := range n.Content {
		inner := a.measure(child)
		inner.Depth++
		e = e.beside(inner)
	}
	if n.Anchor != "" {
		a[n] = e
	}
	return e
}

// measureText takes a stream of YAML or JSON documents. It reports false for one that is neither.
func measureText(text []byte) (Extent, bool) {
	// Not all JSON is YAML to this parser, and no JSON has aliases.
	if depth, isJSON := depthOfJSON(text); isJSON {
		return Extent{Depth: depth}, true
	}
	var total Extent
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); err != nil {
			return total, errors.Is(err, io.EOF)
		}
		total = total.beside(ExtentOf(document.Content[0]))
	}
}

// depthOfJSON reports false for text that is not JSON. It reads no further than the first level beyond the limit.
func depthOfJSON(text []byte) (deepest int, isJSON bool) {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for depth := 0; deepest <= MaxDepth; deepest = max(deepest, depth) {
		switch token, err := tokens.Token(); {
		case err != nil:
			return deepest, errors.Is(err, io.EOF)
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return deepest, true
}

// check is for YAML inside a setting.
func (e Extent) check() error {
	switch {
	case e.Repeated > maxRepeated:
		return mistake(fmt.Sprintf("has aliases that add more than the limit of %d MiB", maxRepeated>>20), "use fewer aliases, and none inside its own anchor")
	case e.Depth > MaxDepth:
		return mistake(fmt.Sprintf("is nested more than %d levels deep", MaxDepth), "flatten it")
	}
	return nil
}

// CheckKubeconfig refuses text that is not safe to give to a parser of kubeconfigs. Its error quotes none of it.
func CheckKubeconfig(text string) error {
	extent, ok := measureText([]byte(text))
	if !ok {
		return mistake("cannot be read as YAML or JSON", "give the whole text of the kubeconfig, with its line breaks and indentation")
	}
	return extent.check()
}

func (k *checker) kubeconfig(field string, text Text) {
	if err := CheckKubeconfig(string(text)); err != nil {
		k.failWith(field, err)
	}
}
