package policy

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// CheckConfig refuses a file of the pack's configuration that names a rule which does not exist. Pulumi ignores one,
// and its SDK does not show it to the pack.
func CheckConfig(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var config map[string]json.RawMessage
	if json.Unmarshal(data, &config) != nil {
		// Pulumi says what is wrong with it.
		return nil
	}
	names := []string{"all"}
	for _, rule := range policies(stack{}) {
		names = append(names, rule.Name())
	}
	var problems spec.Problems
	for _, name := range slices.Sorted(maps.Keys(config)) {
		if slices.Contains(names, name) {
			continue
		}
		remedy := "use one of " + strings.Join(names, ", ")
		if near := spec.Nearest(name, names); len(near) > 0 {
			remedy = "did you mean " + near[0] + "?"
		}
		problems.Add(path, strconv.Quote(name)+" is not a rule", remedy)
	}
	return problems.Err()
}
