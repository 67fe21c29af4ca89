package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// The functions here take one valid JSON value without surrounding space.

// stringOf returns a JSON string's text, trimmed.
func stringOf(raw json.RawMessage) (string, bool) {
	var text string
	if raw[0] != '"' || json.Unmarshal(raw, &text) != nil {
		return "", false
	}
	return strings.TrimSpace(text), true
}

// isBlank reports a value that counts as left out.
func isBlank(raw json.RawMessage) bool {
	text, isString := stringOf(raw)
	return raw[0] == 'n' || isString && text == ""
}

// isFalse also takes no and off, which reach the program as text.
func isFalse(raw json.RawMessage) bool {
	var isOn bool
	return read(raw, &isOn, parseBool) == nil && !isOn
}

func isNumber(raw json.RawMessage) bool { return raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9' }

// unwrap opens a string that holds a JSON list or mapping, which is how `pulumi config set` stores one.
func unwrap(raw json.RawMessage) json.RawMessage {
	if text, _ := stringOf(raw); text != "" && (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return raw
}

type member struct {
	key   string
	value json.RawMessage
}

func membersOf(raw json.RawMessage) ([]member, error) {
	dec := json.NewDecoder(bytes.NewReader(raw))
	if _, err := dec.Token(); err != nil {
		return nil, err
	}
	var members []member
	seen := map[string]bool{}
	for dec.More() {
		if len(members) == MaxEntries {
			return nil, mistake(fmt.Sprintf("has more keys than the limit of %d", MaxEntries), "remove some")
		}
		token, err := dec.Token()
		if err != nil {
			return nil, err
		}
		m := member{key: fmt.Sprint(token)}
		if err := dec.Decode(&m.value); err != nil {
			return nil, err
		}
		if seen[m.key] {
			return nil, mistake("has the key "+quote(m.key)+" twice", "keep one")
		}
		seen[m.key] = true
		members = append(members, m)
	}
	return members, nil
}

// wrongKind does not show the value, which may be a secret in the wrong place.
func wrongKind(raw json.RawMessage, want, remedy string) error {
	kind := "a number"
	switch raw[0] {
	case '{':
		kind = "a mapping"
	case '[':
		kind = "a list"
	case '"':
		kind = "text"
	case 't', 'f':
		kind = "true or false"
	}
	return mistake("is "+kind+", but must be "+want, remedy)
}
