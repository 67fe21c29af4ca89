package stackfile

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/testutil/must"
)

// An example is a whole stack, or keys that go over the first one in configuration.md.
func TestNetworkExamplesAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```")
	for _, page := range []string{"networks.md", "failure-domains.md"} {
		text, err := os.ReadFile("../../../docs/" + page)
		must.Succeed(t, err)
		for _, block := range examples.FindAllStringSubmatch(string(text), -1) {
			stack := block[1]
			if !strings.HasPrefix(stack, "config:") {
				stack = overlaid(t, examplesIn(t, "configuration.md")[0], stack)
			}
			if r := valid(t, stack); len(r.Warnings) > 0 {
				t.Errorf("%s: got %q", page, r.Warnings)
			}
		}
	}
}

func overlaid(t *testing.T, stack, keys string) string {
	var base, over map[string]any
	must.Succeed(t, yaml.Unmarshal([]byte(stack), &base))
	must.Succeed(t, yaml.Unmarshal([]byte(keys), &over))
	var merge func(into, from map[string]any)
	merge = func(into, from map[string]any) {
		for key, value := range from {
			inner, hasBlock := into[key].(map[string]any)
			if block, isBlock := value.(map[string]any); hasBlock && isBlock {
				merge(inner, block)
			} else {
				into[key] = value
			}
		}
	}
	merge(base, map[string]any{"config": map[string]any{ClusterKey: over}})
	text, err := yaml.Marshal(base)
	must.Succeed(t, err)
	return string(text)
}
