package operations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

var markup = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "|", "&#124;", "`", "&#96;", "*", "&#42;", "_", "&#95;", "[", "&#91;", `\`, "&#92;", "@", "&#64;",
	"~", "&#126;", "$", "&#36;", "#", "&#35;")

// markdown keeps a name from being read as markup, or as a mention.
func markdown(text string) string { return markup.Replace(printable(text)) }

// Markdown is the plan for a pull request.
func (p Plan) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "### Plan for %s: %s\n", markdown(p.Stack), p.headline())
	for _, f := range p.forecasts() {
		if summary := p.summary(f); summary != "" {
			fmt.Fprintf(&text, "\n%s\n", markdown(summary))
		}
		if len(f.Changes) == 0 {
			continue
		}
		fmt.Fprintf(&text, "\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
		for _, change := range f.Changes {
			for _, cell := range cells(change) {
				fmt.Fprintf(&text, "| %s ", markdown(cell))
			}
			text.WriteString("|\n")
		}
		text.WriteString("\n")
		for _, figure := range figures(f) {
			fmt.Fprintf(&text, "- %s\n", markdown(figure))
		}
	}
	for _, list := range p.lists() {
		fmt.Fprintf(&text, "\n%s:\n\n", list.title)
		for _, item := range list.items {
			fmt.Fprintf(&text, "- %s\n", markdown(item))
		}
	}
	for _, f := range p.forecasts() {
		if len(f.Pools)+len(f.Changes) > 0 {
			fmt.Fprintf(&text, "\n```mermaid\n%s```\n", diagram(f))
		}
	}
	return text.String()
}

// mostDrawn keeps a large pool within what a pull request shows.
const mostDrawn = 8

// diagram needs no escaping: the names of machines and pools are DNS labels.
func diagram(f Forecast) string {
	var text strings.Builder
	fmt.Fprintf(&text, "graph LR\n  endpoint([\"endpoint: %s\"])\n", f.Endpoint)
	actions, pools := map[string]Action{}, slices.Clone(f.Pools)
	for _, change := range f.Changes {
		name := cmp.Or(change.Node, strings.Join(change.Old, " "))
		actions[name] = change.Action
		if change.Action != Remove {
			continue
		}
		i := slices.IndexFunc(pools, func(pool Pool) bool { return pool.Name == change.Pool })
		if i < 0 {
			i, pools = len(pools), append(pools, Pool{Name: change.Pool})
		}
		pools[i].Nodes = append(slices.Clip(pools[i].Nodes), name)
	}
	for i, pool := range pools {
		fmt.Fprintf(&text, "  subgraph pool%d[\"%s\"]\n", i, pool.Name)
		nodes := pool.Nodes
		if len(nodes) > mostDrawn {
			changing := slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return actions[name] == "" })
			nodes = changing[:min(len(changing), mostDrawn)]
			fmt.Fprintf(&text, "    rest%d[\"%d more\"]\n", i, len(pool.Nodes)-len(nodes))
		}
		for j, name := range nodes {
			if action := actions[name]; action == "" {
				fmt.Fprintf(&text, "    node%d_%d[\"%s\"]\n", i, j, name)
			} else {
				fmt.Fprintf(&text, "    node%d_%d[\"%s: %s\"]:::%[3]s\n", i, j, action, name)
			}
		}
		text.WriteString("  end\n")
		switch {
		case pool.Name == spec.ControlPlanePool:
			fmt.Fprintf(&text, "  endpoint --> pool%d\n", i)
		case pool.Name == spec.BalancerPool && spec.Endpoint{Type: spec.EndpointType(f.Endpoint)}.Traits().OnBalancerVMs:
			fmt.Fprintf(&text, "  endpoint -.- pool%d\n", i)
		default:
			fmt.Fprintf(&text, "  pool%d --> endpoint\n", i)
		}
	}
	text.WriteString("  classDef add,resume stroke:#2a2,stroke-width:3px\n")
	text.WriteString("  classDef replace stroke:#d90,stroke-width:3px\n")
	text.WriteString("  classDef remove stroke:#d22,stroke-width:3px\n")
	return text.String()
}
