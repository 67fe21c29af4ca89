package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/slipway/slipway/internal/config/spec"
)

func (p Plan) headline() string {
	var parts []string
	for _, action := range []Action{Add, Replace, Remove, Resume} {
		if n := p.Count(action); n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, action))
		}
	}
	switch {
	case p.IsEmpty():
		return "nothing changes"
	case parts == nil:
		return "no machine changes"
	}
	headline := "machines: " + strings.Join(parts, ", ")
	if n := len(p.LostVolumes); n > 0 {
		headline += fmt.Sprintf("; volumes: %d to destroy", n)
	}
	return headline
}

func cells(c Change) []string {
	machines := strings.Join(slices.DeleteFunc([]string{strings.Join(c.Old, ", "), c.Node}, func(s string) bool { return s == "" }), " -> ")
	reason := c.Reason
	if c.OldFirst {
		reason += "; the old one goes first"
	}
	return []string{fmt.Sprint(c.Step), string(c.Action), machines, c.Address, reason}
}

var columns = []string{"Step", "Change", "Machine", "Address", "Because"}

func (p Plan) figures() []string {
	serving := func(s Serving) string {
		return fmt.Sprintf("%d now, never fewer than %d, %d after", s.Now, s.Lowest, s.After)
	}
	memory := strings.TrimSuffix(fmt.Sprintf("%.1f", float64(p.PeakExtra.MemoryMiB)/1024), ".0")
	addresses := fmt.Sprintf("%d addresses", p.PeakExtra.Addresses)
	if p.PeakExtra.Addresses == 1 {
		addresses = "1 address"
	}
	lines := []string{
		"Control planes serving: " + serving(p.ControlPlanes), "Workers serving: " + serving(p.Workers),
		fmt.Sprintf("Extra at the peak: %d CPUs, %s GiB of memory, %s", p.PeakExtra.CPUs, memory, addresses),
	}
	if p.ControlPlanes == (Serving{}) {
		return lines[1:]
	}
	return lines
}

func (o Other) String() string {
	if len(o.Keys) == 0 {
		return o.Action + " " + o.Resource
	}
	return fmt.Sprintf("%s %s (%s)", o.Action, o.Resource, strings.Join(o.Keys, ", "))
}

// listing is a part of a plan that has a line for each thing.
type listing struct {
	title string
	items []string
}

func listOf[T fmt.Stringer](title string, things []T) listing {
	list := listing{title: title}
	for _, thing := range things {
		list.items = append(list.items, thing.String())
	}
	return list
}

func (p Plan) lists() []listing {
	return slices.DeleteFunc([]listing{
		listOf("Volumes that are destroyed, as "+spec.VolumeLossField+" allows", p.LostVolumes),
		listOf("Other changes", p.Others),
		listOf("No longer in the add-ons", p.Objects),
	}, func(l listing) bool { return l.items == nil })
}

// printable keeps a name from starting a line, steering a terminal or turning the text around.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Text is the plan for a terminal or a log.
func (p Plan) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Plan for %s: %s.\n", p.Stack, p.headline())
	if len(p.Changes) > 0 {
		rows := [][]string{columns}
		for _, change := range p.Changes {
			rows = append(rows, cells(change))
		}
		fmt.Fprintf(&text, "\n%s\n%s\n", table(rows), strings.Join(p.figures(), "\n"))
	}
	for _, list := range p.lists() {
		fmt.Fprintf(&text, "\n%s:\n", list.title)
		for _, item := range list.items {
			fmt.Fprintf(&text, "  %s\n", printable(item))
		}
	}
	return text.String()
}

func table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, "  "+strings.Join(row, "\t")) // A Builder takes everything.
	}
	_ = w.Flush()
	return text.String()
}

var markup = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "|", "&#124;", "`", "&#96;", "*", "&#42;", "_", "&#95;", "[", "&#91;", `\`, "&#92;", "@", "&#64;",
	"~", "&#126;", "$", "&#36;", "#", "&#35;")

// markdown keeps a name from being read as markup, or as a mention.
func markdown(text string) string { return markup.Replace(printable(text)) }

// Markdown is the plan for a pull request.
func (p Plan) Markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "### Plan for %s: %s\n", markdown(p.Stack), p.headline())
	if len(p.Changes) > 0 {
		fmt.Fprintf(&text, "\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
		for _, change := range p.Changes {
			for _, cell := range cells(change) {
				fmt.Fprintf(&text, "| %s ", markdown(cell))
			}
			text.WriteString("|\n")
		}
		fmt.Fprintf(&text, "\n- %s\n", strings.Join(p.figures(), "\n- "))
	}
	for _, list := range p.lists() {
		fmt.Fprintf(&text, "\n%s:\n\n", list.title)
		for _, item := range list.items {
			fmt.Fprintf(&text, "- %s\n", markdown(item))
		}
	}
	fmt.Fprintf(&text, "\n```mermaid\n%s```\n", p.diagram())
	return text.String()
}

// mostDrawn keeps a large pool within what a pull request shows.
const mostDrawn = 8

// diagram needs no escaping: the names of machines and pools are DNS labels.
func (p Plan) diagram() string {
	var text strings.Builder
	fmt.Fprintf(&text, "graph LR\n  endpoint([\"endpoint: %s\"])\n", p.Endpoint)
	actions, pools := map[string]Action{}, slices.Clone(p.Pools)
	for _, change := range p.Changes {
		name := cmp.Or(change.Node, strings.Join(change.Old, " "))
		if actions[name] = change.Action; change.Action != Remove {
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
		switch text.WriteString("  end\n"); {
		case pool.Name == spec.ControlPlanePool:
			fmt.Fprintf(&text, "  endpoint --> pool%d\n", i)
		case pool.Name == spec.BalancerPool && p.Endpoint == string(spec.EndpointHAProxy):
			fmt.Fprintf(&text, "  endpoint -.- pool%d\n", i)
		default:
			fmt.Fprintf(&text, "  pool%d --> endpoint\n", i)
		}
	}
	text.WriteString("  classDef add,resume stroke:#2a2,stroke-width:3px\n  classDef replace stroke:#d90,stroke-width:3px\n  classDef remove stroke:#d22,stroke-width:3px\n")
	return text.String()
}
