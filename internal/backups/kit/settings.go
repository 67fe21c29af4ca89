package kit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// ClusterKey is the stack key that describes the cluster.
const ClusterKey = "slipway:cluster"

// SecureKey is the only key of a mapping that stands for a secret text.
const SecureKey = "secure"

// Settings are a stack's, as the user wrote them, with base files merged and ESC environments resolved. They have no defaults.
type Settings struct {
	Project string `json:"project"`
	Stack   string `json:"stack"`
	// OwnProgram says that a program of the user's own made the stack.
	OwnProgram bool `json:"ownProgram,omitempty"`
	// Config has slipway:cluster and the vsphere:* and aws:* keys. As in a stack file, a secret is a mapping with the one
	// key secure, but its text is not encrypted.
	Config map[string]json.RawMessage `json:"config,omitempty"`
}

// Encode returns the form that is kept in state, which is a secret.
func (s Settings) Encode() (string, error) {
	data, err := json.Marshal(s)
	return string(data), err
}

// DecodeSettings reverses Encode.
func DecodeSettings(text string) (Settings, error) {
	var s Settings
	// The decoder's error could quote a password.
	if json.Unmarshal([]byte(text), &s) != nil {
		return Settings{}, errors.New("the settings in the stack's state are damaged; run `slipway up`, which writes them again")
	}
	return s, nil
}

// pulumiName is what Pulumi allows for a project or a stack.
var pulumiName = regexp.MustCompile(`^[A-Za-z0-9_.-]*$`)

// checkNames matters because the stack's name becomes a part of a file's.
func (s Settings) checkNames() error {
	for _, name := range []string{s.Project, s.Stack} {
		if !pulumiName.MatchString(name) {
			return fmt.Errorf("the backup has %q for the name of its project or stack, which Pulumi does not allow", name)
		}
	}
	return nil
}

// Texts returns the Config as a program gets it.
func (s Settings) Texts() (map[string]string, error) {
	plain, err := s.MapTexts(func(text string, _ bool) (string, bool) { return text, false })
	texts := map[string]string{}
	for key, value := range plain.Config {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		texts[key] = text
	}
	return texts, err
}

// MapTexts returns a copy in which each text is as change returns it. The order of the calls is always the same.
func (s Settings) MapTexts(change func(text string, secret bool) (string, bool)) (Settings, error) {
	config := map[string]json.RawMessage{}
	for _, key := range slices.Sorted(maps.Keys(s.Config)) {
		value, err := s.Value(key)
		if err == nil {
			config[key], err = json.Marshal(mapTexts(value, change))
		}
		if err != nil {
			return Settings{}, err
		}
	}
	s.Config = config
	return s, nil
}

// Value parses one of the Config. Its numbers keep their spelling.
func (s Settings) Value(key string) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(s.Config[key]))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil, fmt.Errorf("the settings have no sound value for %s", key)
	}
	return value, nil
}

// SecretText returns the text of a parsed value that is a secret.
func SecretText(value any) (text string, isSecret bool) {
	fields, _ := value.(map[string]any)
	text, isSecret = fields[SecureKey].(string)
	return text, isSecret && len(fields) == 1
}

func mapTexts(value any, change func(string, bool) (string, bool)) any {
	changed := func(text string, secret bool) any {
		text, secret = change(text, secret)
		if secret {
			return map[string]any{SecureKey: text}
		}
		return text
	}
	if text, isSecret := SecretText(value); isSecret {
		return changed(text, true)
	}
	switch value := value.(type) {
	case string:
		return changed(value, false)
	case []any:
		for i, element := range value {
			value[i] = mapTexts(element, change)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = mapTexts(value[key], change)
		}
	}
	return value
}
