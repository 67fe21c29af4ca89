package forecast

import "strings"

// AddonChart is the field of an add-on's chart.
func AddonChart(name string) string { return "addons." + name + ".chart" }

// ReleasePattern matches the URN of the release whose chart is at a field, as Pulumi's --exclude takes it.
func ReleasePattern(field string) string {
	if name, isAddon := strings.CutPrefix(field, "addons."); isAddon {
		return "**:BootstrapAddons**:Release::*." + strings.TrimSuffix(name, ".chart")
	}
	return "**:ControlPlane**:Release::*-cni"
}

// Excluded has the patterns of the resources that the update leaves out.
func (f Forecast) Excluded() (patterns []string) {
	if f.SkipsCharts {
		for _, field := range f.UnchangedCharts {
			patterns = append(patterns, ReleasePattern(field))
		}
	}
	return patterns
}
