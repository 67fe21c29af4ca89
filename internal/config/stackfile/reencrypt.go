package stackfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/spec"
)

// WithSecretsFrom returns a user's stack file without its secrets provider, and with each encrypted value taken from the
// settings of a backup. It fails if those lack one.
func WithSecretsFrom(data []byte, settings kit.Settings) (*Draft, error) {
	var document yaml.Node
	// The parser's error could quote a password.
	if yaml.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &document) != nil ||
		len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is no stack file; `slipway validate` says why")
	}
	r := refill{Draft: &Draft{root: document.Content[0]}}
	var kept []*yaml.Node
	for pair := range slices.Chunk(r.root.Content, 2) {
		switch pair[0].Value {
		case "secretsprovider", "encryptedkey", "encryptionsalt":
			continue
		case "config":
			r.config(pair[1], settings)
		}
		kept = append(kept, pair...)
	}
	r.root.Content = kept
	if len(r.lacking) > 0 {
		return nil, fmt.Errorf("no backup gives the value of %s; take each out of the file, and encryptionsalt, secretsprovider and "+
			"encryptedkey too, and set each again with `pulumi config set --secret`", strings.Join(r.lacking, ", "))
	}
	return r.Draft, nil
}

type refill struct {
	*Draft
	lacking []string
}

func (r *refill) config(node *yaml.Node, settings kit.Settings) {
	if node.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if !strings.Contains(key, ":") {
			key = settings.Project + ":" + key
		}
		// A key that the backup lacks matters only if it holds a secret.
		saved, _ := settings.Value(key)
		r.walk(printable(key), pair[1], saved)
	}
}

func (r *refill) walk(field string, node *yaml.Node, saved any) {
	switch {
	case isEncrypted(node):
		text, found := kit.SecretText(saved)
		if !found {
			text, found = saved.(string)
		}
		if !found {
			r.lacking = append(r.lacking, field)
		}
		node.Content[1].Value = text
		r.secrets = append(r.secrets, node.Content[1])
	case node.Kind == yaml.MappingNode:
		fields, _ := saved.(mapping)
		for pair := range slices.Chunk(node.Content, 2) {
			r.walk(spec.ChildField(field, pair[0].Value), pair[1], fields[pair[0].Value])
		}
	case node.Kind == yaml.SequenceNode:
		entries, _ := saved.([]any)
		for i, element := range node.Content {
			var entry any
			// In a list that has been edited since, the same place may hold another entry's secret.
			if len(entries) == len(node.Content) && isSameEntry(element, entries[i]) {
				entry = entries[i]
			}
			r.walk(spec.ItemField(field, i), element, entry)
		}
	}
}

func isEncrypted(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) == 2 &&
		node.Content[0].Value == kit.SecureKey && node.Content[1].ShortTag() == "!!str"
}

// isSameEntry compares the texts that two entries of a list have in the clear, such as a file's path.
func isSameEntry(node *yaml.Node, saved any) bool {
	if node.Kind != yaml.MappingNode || isEncrypted(node) {
		return true
	}
	fields, _ := saved.(mapping)
	for pair := range slices.Chunk(node.Content, 2) {
		if text, isText := fields[pair[0].Value].(string); isText && pair[1].ShortTag() == "!!str" && pair[1].Value != text {
			return false
		}
	}
	return true
}
