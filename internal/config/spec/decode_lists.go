package spec

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// hostLists are the keys of lists of text whose entries hold no space.
var hostLists = []string{"noProxy", "searchDomains", "ntp", "extraNames"}

// separatorOf says what parts a list's entries when they are written as one text. It is nil if nothing does.
// Where inEntries is set, no entry of a real list can hold one either.
func separatorOf(path string, list reflect.Type) (isSeparator func(rune) bool, inEntries bool) {
	key := path[strings.LastIndex(path, ".")+1:]
	switch element := list.Elem(); {
	// A command may hold commas, and so may an SSH key's options and comment.
	case key == "sshAuthorizedKeys" || element == reflect.TypeFor[Text]():
		return nil, false
	case element == reflect.TypeFor[Range]():
		return func(r rune) bool { return strings.ContainsRune(",;\n", r) }, true
	case element == reflect.TypeFor[Address]() || element == reflect.TypeFor[Prefix]() || slices.Contains(hostLists, key):
		return func(r rune) bool { return strings.ContainsRune(",;|", r) || unicode.IsSpace(r) }, true
	}
	return func(r rune) bool { return r == ',' }, false
}

func (d *decoder) list(path string, raw json.RawMessage, target reflect.Value) {
	isSeparator, inEntries := separatorOf(path, target.Type())
	var entries []json.RawMessage
	if json.Unmarshal(unwrap(raw), &entries) != nil {
		entries = split(unwrap(raw), isSeparator)
	}
	if !inEntries {
		isSeparator = nil
	}
	var parts []json.RawMessage
	var positions []int
	for i, entry := range entries {
		for _, part := range split(entry, isSeparator) {
			parts, positions = append(parts, part), append(positions, i)
		}
	}
	if len(parts) > MaxEntries {
		d.fail(path, fmt.Sprintf("has %d entries, and the limit is %d", len(parts), MaxEntries), "shorten the list")
		return
	}
	for n, part := range parts {
		element, field := reflect.New(target.Type().Elem()).Elem(), item(path, positions[n])
		d.value(field, part, element)
		// `pulumi config set --path` pads a list with nulls.
		if !element.IsZero() || !isBlank(part) && !d.failed[field] {
			target.Set(reflect.Append(target, element))
			d.positions[path] = append(d.positions[path], positions[n])
		}
	}
}

// split takes text apart, also a list in YAML's brackets that has been put in quotes. Any other value is a list of one.
func split(raw json.RawMessage, isSeparator func(rune) bool) (entries []json.RawMessage) {
	text, isText := stringOf(raw)
	if !isText || isSeparator == nil || text == Secret {
		return []json.RawMessage{raw}
	}
	inner, wasQuoted := inBrackets(text)
	for part := range strings.FieldsFuncSeq(inner, isSeparator) {
		if wasQuoted {
			part = strings.Trim(part, ` "'`)
		}
		entry, _ := json.Marshal(part) // A string always marshals.
		entries = append(entries, entry)
	}
	return entries
}

// inBrackets takes off a pair of brackets that encloses all of the text.
func inBrackets(text string) (inner string, found bool) {
	if !strings.HasPrefix(text, "[") || strings.Index(text, "]") != len(text)-1 {
		return text, false
	}
	return text[1 : len(text)-1], true
}
