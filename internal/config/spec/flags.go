package spec

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// repeatedFlags take one value each time that they are given. Every other flag that takes several wants commas between
// them, which also keeps their order: many releases of kubeadm sort the flags.
var repeatedFlags = []string{"tls-sni-cert-key", "oidc-required-claim", "reserved-memory", "cpu-manager-policy-options"}

// Values has one for each time that a flag is given. In Args, they are the lines of its text.
func (p Program) Values(flag string) []string {
	text, given := p.Args[flag]
	if !given {
		return nil
	}
	if slices.Contains(repeatedFlags, flag) {
		return strings.Split(string(text), "\n")
	}
	return []string{string(text)}
}

// Entries splits a flag's list at its commas.
func Entries(list string) (entries []string) {
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// flags reads Program.Args.
func (d *decoder) flags(path string, raw json.RawMessage, into *map[string]Text) {
	members, _ := d.members(path, raw)
	if len(members) > 0 {
		*into = map[string]Text{}
	}
	for _, m := range members {
		(*into)[m.key] = d.flag(child(path, m.key), m)
	}
}

func (d *decoder) flag(path string, m member) (value Text) {
	var entries []json.RawMessage
	if m.value[0] == 'n' {
		d.fail(path, noValue, `give it one, such as true for a switch, or "" for an empty one`)
		return ""
	}
	if json.Unmarshal(unwrap(m.value), &entries) != nil {
		d.value(path, m.value, reflect.ValueOf(&value).Elem())
		return value
	}
	var values []string
	for i, entry := range entries {
		var text Text
		if d.value(item(path, i), entry, reflect.ValueOf(&text).Elem()); text != "" {
			values = append(values, string(text))
		}
	}
	// With a part missing, nothing can be said of the whole.
	if !d.sound(path) {
		d.giveUp(path)
	}
	if slices.Contains(repeatedFlags, m.key) {
		return Text(strings.Join(values, "\n"))
	}
	return Text(strings.Join(values, ","))
}
