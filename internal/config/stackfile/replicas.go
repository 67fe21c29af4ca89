package stackfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// An encoder would lay the whole file out anew. So the number is put into the text, which is then read again to see that
// nothing else has changed.

var (
	errNoBlock = errors.New("it is not written out as plain keys under " + ClusterKey)
	errShared  = errors.New("an anchor or an alias shares it with other settings")
)

// WithReplicas returns a stack file in which one worker pool has that many, and every other byte is as it was. If the file
// leaves the number to a base file or a default, it gets the keys that it lacks.
func WithReplicas(data []byte, pool string, replicas int) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("the file is not saved as UTF-8")
	}
	body := bytes.TrimPrefix(data, []byte("\ufeff"))
	var report Report
	root, _, loadable := report.parse(body)
	if !loadable {
		return nil, report.Problems
	}
	if root == nil || root.Kind != yaml.MappingNode || valueOf(root, "config") == nil {
		return nil, errNoBlock
	}
	path := []string{"config", ClusterKey, "workerPools", pool, "replicas"}
	if valueOf(valueOf(root, "config"), "cluster") != nil {
		path[1] = "cluster"
	}
	edited, err := source(body).set(root, path, replicas)
	if err != nil {
		return nil, err
	}
	if !differsOnlyAt(body, []byte(edited), path, replicas) {
		if hasAnchor(root) {
			return nil, errShared
		}
		return nil, errors.New("the file's layout leaves no safe place for it")
	}
	return slices.Concat(data[:len(data)-len(body)], []byte(edited)), nil
}

// source is the text that nodes have their lines and columns in.
type source string

// scalarToken has an anchor or a tag, which stay, and then the value.
var scalarToken = regexp.MustCompile(`^(?:[&!]\S*\s+)*("[^"\n]*"|'[^'\n]*'|[^\s,\]}]+)`)

func (s source) set(root *yaml.Node, path []string, number int) (string, error) {
	var key *yaml.Node
	node := root
	for depth, name := range path {
		isEmpty := node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" && node.Value == ""
		switch {
		case node.Kind == yaml.AliasNode:
			return "", errShared
		case !isEmpty && (node.Kind != yaml.MappingNode || depth > 1 && valueOf(node, "secure") != nil):
			return "", errNoBlock
		}
		next, value := entryOf(node, name)
		if next == nil && depth < 2 {
			return "", errNoBlock
		} else if next == nil {
			return s.add(key, node, path[depth:], number), nil
		}
		key, node = next, value
	}
	at := s.offset(node)
	token := scalarToken.FindStringSubmatchIndex(string(s[at:]))
	if token == nil || node.Value == "" {
		return "", errNoBlock
	}
	return s.splice(at+token[2], at+token[3], strconv.Itoa(number)), nil
}

// entryOf follows no alias, and no merge key.
func entryOf(block *yaml.Node, name string) (key, value *yaml.Node) {
	for pair := range slices.Chunk(block.Content, 2) {
		if pair[0].Value == name {
			return pair[0], pair[1]
		}
	}
	return nil, nil
}

// add puts nested keys at the start of a key's block, in that block's style.
func (s source) add(key, block *yaml.Node, names []string, number int) string {
	spell := func(name string) string {
		// A JSON file quotes every key.
		if key.Style == yaml.DoubleQuotedStyle || textNode(name).Style != 0 || slices.Contains([]string{"true", "false", "null"}, name) {
			return strconv.Quote(name)
		}
		return name
	}
	if block.Style&yaml.FlowStyle != 0 {
		entry := strconv.Itoa(number)
		for i, name := range slices.Backward(names) {
			entry = spell(name) + ": " + entry
			if i > 0 {
				entry = "{" + entry + "}"
			}
		}
		at := s.offset(block)
		at += strings.Index(string(s[at:]), "{") + 1
		if len(block.Content) > 0 {
			entry += ", "
			if block.Content[0].Line > block.Line {
				entry = strings.TrimSpace(entry)
			}
		}
		return s.splice(at, at, entry)
	}

	indent, step := key.Column+1, 2
	if len(block.Content) > 0 {
		indent = block.Content[0].Column - 1
		step = max(1, block.Content[0].Column-key.Column)
	}
	newline := "\n"
	if strings.Contains(string(s), "\r\n") {
		newline = "\r\n"
	}
	var lines string
	for i, name := range names {
		lines += newline + strings.Repeat(" ", indent+i*step) + spell(name) + ":"
	}
	at := s.offset(key)
	if end := strings.IndexAny(string(s[at:]), "\r\n"); end >= 0 {
		at += end
	} else {
		at = len(s)
	}
	return s.splice(at, at, lines+" "+strconv.Itoa(number))
}

// offset finds a node, whose column counts characters.
func (s source) offset(n *yaml.Node) int {
	line, column := 1, 1
	for at, r := range s {
		if line == n.Line && column == n.Column {
			return at
		}
		column++
		if r == '\n' {
			line, column = line+1, 1
		}
	}
	return len(s)
}

func (s source) splice(from, to int, text string) string {
	return string(s[:from]) + text + string(s[to:])
}

// differsOnlyAt compares what two files mean.
func differsOnlyAt(before, after []byte, path []string, number int) bool {
	var want, got any
	if yaml.Unmarshal(before, &want) != nil || yaml.Unmarshal(after, &got) != nil {
		return false
	}
	return reflect.DeepEqual(withValue(want, path, number), got)
}

// withValue changes the tree in place. The decoder has made a copy for each alias.
func withValue(tree any, path []string, number int) any {
	if len(path) == 0 {
		return number
	}
	keys, isMapping := tree.(mapping)
	if !isMapping {
		keys = mapping{}
	}
	keys[path[0]] = withValue(keys[path[0]], path[1:], number)
	return keys
}

// Rewrite replaces a file's content at once, and keeps its permissions and any link to it.
func Rewrite(path string, content []byte) error {
	path = resolved(path)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".slipway-")
	if err != nil {
		return fmt.Errorf("writing %s: %w", displayName(path), err)
	}
	_, err = draft.Write(content)
	err = errors.Join(err, draft.Chmod(info.Mode().Perm()), draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
