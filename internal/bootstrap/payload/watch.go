package payload

import (
	_ "embed"
	"strings"
)

//go:embed watch.sh
var watchScript []byte

// privateValues lists what watch.sh takes out of a log.
func (r Request) privateValues() file {
	var list strings.Builder
	for _, argument := range r.Cluster.PrivateArguments(r.Node.Pool) {
		list.WriteString(argument.Flag + " " + argument.Value + "\n")
	}
	return secret("private", list.String())
}
