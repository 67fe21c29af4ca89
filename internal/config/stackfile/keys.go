package stackfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// oldServerKey is the vSphere plugin's deprecated name for spec.ServerField.
const oldServerKey = "vsphere:vcenterServer"

var (
	connectionNames = []string{"vsphereServer", "user", "password", "allowUnverifiedSsl"}
	// vsphereNames are the vSphere plugin's settings, and the two that Pulumi has for every provider.
	vsphereNames = append([]string{
		"apiTimeout", "clientDebug", "clientDebugPath", "clientDebugPathRun", "persistSession", "restSessionPath",
		"vimKeepAlive", "vimSessionPath", "version", "pluginDownloadURL",
	}, connectionNames...)
)

// VSphereKeys lists the stack keys of the vSphere plugin.
func VSphereKeys() (keys []string) {
	for _, name := range vsphereNames {
		keys = append(keys, "vsphere:"+name)
	}
	return keys
}

// CheckKeys finds the stack keys that look meant for Slipway or vSphere but that nothing would read.
func CheckKeys(keys []string) spec.Problems {
	var problems spec.Problems
	for _, key := range keys {
		if remedy := remedyForKey(key); remedy != "" {
			problems.Add(printable(key), "is not a known key", remedy)
		}
	}
	return problems
}

// remedyForKey is empty for a key that is in order.
func remedyForKey(key string) string {
	namespace, name, _ := strings.Cut(key, ":")
	switch {
	case key == ClusterKey || namespace == "vsphere" && slices.Contains(vsphereNames, name):
		return ""
	case key == oldServerKey || key == "vsphere:server" || key == "vsphere:host" || key == "vsphere:url":
		return "did you mean " + spec.ServerField + "?"
	case namespace == "vsphere":
		if near := spec.Nearest(name, vsphereNames); len(near) > 0 {
			return "did you mean vsphere:" + near[0] + "?"
		}
		return "remove it; the usual keys are " + spec.ServerField + ", " + spec.UserField + ", " + spec.PasswordField + " and " + spec.InsecureField
	case namespace == project && strings.HasPrefix(name, "cluster."):
		return "remove it, and set it with `pulumi config set --path`, which nests it under " + ClusterKey
	case (namespace == project || resembles(namespace, "vsphere")) && slices.Contains(connectionNames, name):
		return "did you mean vsphere:" + name + "?"
	case resembles(namespace, project) && resembles(name, "cluster"):
		return "did you mean " + ClusterKey + "?"
	case namespace == project && spec.Home(name) != "":
		return "indent it under " + spec.Home(name)
	case namespace == project:
		return "remove it, or indent it: every setting of Slipway goes under " + ClusterKey
	}
	return ""
}

func resembles(word, other string) bool { return len(spec.Nearest(word, []string{other})) > 0 }

// printable keeps a strange key from garbling the report.
func printable(key string) string {
	const longest = 100
	if len(key) > longest {
		key = key[:longest] + "..."
	}
	if quoted := strconv.Quote(key); quoted != `"`+key+`"` {
		return quoted
	}
	return key
}
