package spec

import (
	"regexp"
	"strconv"
)

var plainKey = regexp.MustCompile(`^[\w-]{1,70}$`)

// child is the path of a key, in the notation of `pulumi config set --path`.
func child(path, key string) string {
	switch {
	case !plainKey.MatchString(key):
		return path + "[" + quote(key) + "]"
	case path == "":
		return key
	}
	return path + "." + key
}

// item is the path of a list's entry.
func item(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

// lineage lists the paths that contain a field, and the field itself.
func lineage(field string) []string {
	var paths []string
	quoted := false
	for i, r := range field {
		if r == '"' {
			quoted = !quoted
		} else if !quoted && (r == '.' || r == '[') {
			paths = append(paths, field[:i])
		}
	}
	return append(paths, field)
}

// ChildField is the path of a key under another field.
func ChildField(field, key string) string { return child(field, key) }

// ItemField is the path of an entry of the list at a field.
func ItemField(field string, index int) string { return item(field, index) }
