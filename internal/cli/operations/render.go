package operations

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/forecast"
)

func (p Plan) headline() string {
	if n := heldMachines(p.Held); n > 0 {
		return fmt.Sprintf("%s; %d held back", p.changesInBrief(), n)
	}
	return p.changesInBrief()
}

func (p Plan) changesInBrief() string {
	var parts []string
	for _, action := range []Action{Add, Replace, Remove, Resume} {
		if n := p.Count(action); n > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", n, action))
		}
	}
	if n := len(p.InPlace); n > 0 {
		parts = append(parts, fmt.Sprintf("%d to change in place", n))
	}
	switch {
	case p.IsEmpty():
		return "nothing changes"
	case p.Unplanned && parts == nil:
		return "the machines cannot be planned yet"
	case parts == nil:
		return "no machine changes"
	}
	headline := "machines: " + strings.Join(parts, ", ")
	if p.Unplanned {
		headline += ", and more that cannot be planned yet"
	}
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
	return []string{fmt.Sprint(c.Step), string(c.Action), machines, c.Address, printable(reason)}
}

var columns = []string{"Step", "Change", "Machine", "Address", "Because"}

func figures(f Forecast) []string {
	if f.Removed {
		return []string{"Every machine of " + f.Cluster + " is destroyed, with its disks, and with etcd if it has a control plane. " +
			"Workers of a cluster that stays are drained first, if that has another Ready worker."}
	}
	serving := func(s Serving) string {
		return fmt.Sprintf("%d now, never fewer than %d, %d after", s.Now, s.Lowest, s.After)
	}
	memory := strings.TrimSuffix(fmt.Sprintf("%.1f", float64(f.PeakExtra.MemoryMiB)/1024), ".0")
	addresses := fmt.Sprintf("%d addresses", f.PeakExtra.Addresses)
	if f.PeakExtra.Addresses == 1 {
		addresses = "1 address"
	}
	lines := []string{
		"Control planes serving: " + serving(f.ControlPlanes), "Workers serving: " + serving(f.Workers),
		fmt.Sprintf("Extra at the peak: %d CPUs, %s GiB of memory, %s", f.PeakExtra.CPUs, memory, addresses),
	}
	if f.Backup != "" {
		lines = append(lines, "The upgrade first takes a backup, to "+printable(f.Backup))
	}
	if f.ControlPlanes == (Serving{}) {
		return lines[1:]
	}
	return lines
}

func (o Other) String() string {
	if o.Old != "" {
		return fmt.Sprintf("%s %s from %s to %s", o.Action, o.Resource, o.Old, o.New)
	}
	if len(o.Keys) == 0 {
		return o.Action + " " + o.Resource
	}
	return fmt.Sprintf("%s %s (%s)", o.Action, o.Resource, strings.Join(o.Keys, ", "))
}

// listing is a section of a plan that has a line for each thing.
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

// summary is the line above a cluster's changes. A plan of one cluster needs it only if that cannot be planned.
func (p Plan) summary(f Forecast) string {
	switch {
	case f.Unplanned:
		return "The machines of " + f.Cluster + " cannot be planned until other resources exist. The update may add machines to it, and will retire none."
	case len(p.Clusters) == 0, len(p.Changes) == 0 && !p.Unplanned:
		return ""
	case len(f.Changes) == 0 && len(f.InPlace) > 0:
		return "In " + f.Cluster + " machines change only in place."
	case len(f.Changes) == 0:
		return "In " + f.Cluster + " no machine changes."
	}
	return "In " + f.Cluster + ":"
}

func (p Plan) lists() []listing {
	waiting := listing{title: "These checks wait for the update, which makes them before the first VM"}
	var objects []forecast.Object
	for _, f := range p.forecasts() {
		objects = append(objects, f.Objects...)
		for _, field := range f.Waiting {
			if len(p.Clusters) > 0 {
				field += " of " + f.Cluster
			}
			waiting.items = append(waiting.items, field)
		}
	}
	return slices.DeleteFunc([]listing{
		{title: "Before any machine changes, the update will", items: p.repairSteps()},
		listOf("Machines that change in place, with no drain or reboot", p.InPlace),
		listOf("Volumes that are destroyed, as "+spec.VolumeLossField+" allows", p.LostVolumes),
		listOf("Other changes", p.Others),
		listOf("No longer in the add-ons", objects),
		listOf(heldTitle+" afterwards", p.Held),
		waiting,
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
	for _, f := range p.forecasts() {
		if summary := p.summary(f); summary != "" {
			fmt.Fprintf(&text, "\n%s\n", printable(summary))
		}
		if len(f.Changes) == 0 {
			continue
		}
		rows := [][]string{columns}
		for _, change := range f.Changes {
			rows = append(rows, cells(change))
		}
		fmt.Fprintf(&text, "\n%s\n%s\n", table(rows), strings.Join(figures(f), "\n"))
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
