package spec

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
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
		entry = strings.TrimSpace(entry)
		if entry != "" {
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
		d.value(item(path, i), entry, reflect.ValueOf(&text).Elem())
		if text != "" {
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

// shortestSecret leaves numbers and booleans alone, which would be found in every line.
const shortestSecret = 6

// Argument is a flag's name and one spelling of its value.
type Argument struct{ Flag, Value string }

// PrivateArguments lists the user's arguments on a pool's nodes, to be taken out of a log. Any may be a secret, and
// a program that refuses one prints it. The longest come first, since one may hold another.
func (c Cluster) PrivateArguments(pool Pool) (arguments []Argument) {
	programs := []Program{pool.Kubelet}
	own := c.ControlPlane
	if pool.IsControlPlane() {
		programs = append(programs, own.APIServer.Program, own.ControllerManager.Program, own.Scheduler.Program, own.Etcd)
	}
	for _, program := range programs {
		for flag := range program.Args {
			for _, value := range program.Values(flag) {
				quoted := strconv.Quote(value)
				if len(value) >= shortestSecret {
					arguments = append(arguments, Argument{flag, value}, Argument{flag, quoted[1 : len(quoted)-1]})
				}
			}
		}
	}
	slices.SortFunc(arguments, func(a, b Argument) int {
		return cmp.Or(len(b.Value)-len(a.Value), cmp.Compare(a.Value, b.Value), cmp.Compare(a.Flag, b.Flag))
	})
	return slices.Compact(arguments)
}
