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
