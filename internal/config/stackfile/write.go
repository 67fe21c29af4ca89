package stackfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/backups/kit"
)

// Encryption is the part of a stack file that names its secrets provider.
type Encryption struct {
	SecretsProvider string `yaml:"secretsprovider,omitempty"`
	EncryptedKey    string `yaml:"encryptedkey,omitempty"`
	EncryptionSalt  string `yaml:"encryptionsalt,omitempty"`
}

// Encrypt returns the ciphertext of each secret, and how it has made them.
type Encrypt func(secrets []string) (map[string]string, Encryption, error)

// Draft is a stack file whose secrets have yet to be encrypted.
type Draft struct {
	root *yaml.Node
	// secrets are its nodes that hold one in the clear.
	secrets []*yaml.Node
}

// DraftOf returns a stack file with the settings of a backup.
func DraftOf(settings kit.Settings) (*Draft, error) {
	config := mapping{}
	for key := range settings.Config {
		value, err := settings.Value(key)
		if err != nil {
			return nil, err
		}
		config[key] = value
	}
	d := &Draft{}
	d.root = d.nodeOf(mapping{"config": config})
	return d, nil
}

func (d *Draft) nodeOf(value any) *yaml.Node {
	if text, isSecret := kit.SecretText(value); isSecret {
		secret := &yaml.Node{Value: text}
		d.secrets = append(d.secrets, secret)
		return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{textNode(kit.SecureKey), secret}}
	}
	switch value := value.(type) {
	case string:
		return textNode(value)
	case mapping:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, textNode(key), d.nodeOf(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, element := range value {
			node.Content = append(node.Content, d.nodeOf(element))
		}
		return node
	}
	// YAML spells a number, a boolean and null as JSON does, from which this has come.
	text, _ := json.Marshal(value)
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
}

// textNode quotes all that a reader of YAML 1.1 or 1.2 could take for another type, or indent wrongly.
func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	startsWithLetter := strings.IndexFunc(text, unicode.IsLetter) == 0
	if !startsWithLetter || slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(text)) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// Render encrypts the secrets, and returns the content for a file at path. It can be called once.
func (d *Draft) Render(path string, encrypt Encrypt) ([]byte, error) {
	var plain []string
	for _, secret := range d.secrets {
		plain = append(plain, secret.Value)
	}
	ciphertexts, encryption, err := encrypt(slices.Compact(slices.Sorted(slices.Values(plain))))
	if err != nil {
		return nil, err
	}
	for _, secret := range d.secrets {
		*secret = *textNode(ciphertexts[secret.Value])
	}
	var stated yaml.Node
	if err := stated.Encode(encryption); err != nil {
		return nil, err
	}
	d.root.Content = append(stated.Content, d.root.Content...)

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(d.root), encoder.Close()); err != nil {
		return nil, err
	}
	if filepath.Ext(path) == ".json" {
		return sigsyaml.YAMLToJSON(text.Bytes())
	}
	return text.Bytes(), nil
}
