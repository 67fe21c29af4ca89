package machine

import (
	"fmt"
	"strings"
)

// ListSome joins the first few of some texts for a message, and counts the rest.
func ListSome(texts []string, most int) string {
	if len(texts) <= most {
		return strings.Join(texts, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
}
