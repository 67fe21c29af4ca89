package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/slipway/slipway/internal/cli/operations"
)

// display prints progress. On a terminal each subject that is at work has a line, which is rewritten. Elsewhere
// each event has one.
type display struct {
	out io.Writer
	// size is nil if out is no terminal.
	size    func() (width, height int, err error)
	started time.Time
	active  []operations.Event
	drawn   int
	// last keeps a message from being repeated, and so a preview's warning by the update.
	last map[string]string
	// printed are warnings that a plan has already given.
	printed []string
}

func newDisplay(out io.Writer) *display {
	d := &display{out: out, started: time.Now(), last: map[string]string{}}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		d.size = func() (int, int, error) { return term.GetSize(int(file.Fd())) }
	}
	return d
}

func lineOf(event operations.Event) string {
	return strings.TrimPrefix(event.Subject+": "+event.Message, ": ")
}

func (d *display) show(event operations.Event) {
	key, line := event.Subject, fmt.Sprintf("%6s  %s", time.Since(d.started).Round(time.Second), lineOf(event))
	if event.Warning {
		key, line = lineOf(event), "warning: "+lineOf(event)
	}
	if d.last[key] == event.Message || slices.Contains(d.printed, event.Message) {
		return
	}
	d.last[key] = event.Message
	if d.size == nil {
		d.write(line + "\n")
		return
	}
	i := slices.IndexFunc(d.active, func(e operations.Event) bool { return e.Subject == event.Subject })
	switch {
	case event.Warning:
	case event.Done && i >= 0:
		d.active = slices.Delete(d.active, i, i+1)
	case event.Done:
	case i >= 0:
		d.active[i], line = event, ""
	default:
		d.active, line = append(d.active, event), ""
	}
	d.redraw(line)
}

// redraw puts a line that stays, if there is one, above the active ones.
func (d *display) redraw(lasting string) {
	var text strings.Builder
	if d.drawn > 0 {
		fmt.Fprintf(&text, "\x1b[%dF\x1b[J", d.drawn)
	}
	if lasting != "" {
		text.WriteString(lasting + "\n")
	}
	// A line that wraps, or one too many, would put the cursor out of count.
	width, height, err := d.size()
	if err != nil || width < 20 || height < 3 {
		width, height = 80, 24
	}
	d.drawn = min(len(d.active), height-2)
	for _, event := range d.active[:d.drawn] {
		fmt.Fprintf(&text, "%.*s\n", width-1, "     …  "+strings.Join(strings.Fields(lineOf(event)), " "))
	}
	d.write(text.String())
}

// settle clears the active lines, before anything else is printed.
func (d *display) settle() {
	d.active = nil
	if d.size != nil {
		d.redraw("")
	}
}

// write cannot fail: an update goes on without its audience.
func (d *display) write(text string) { _, _ = io.WriteString(d.out, text) }
