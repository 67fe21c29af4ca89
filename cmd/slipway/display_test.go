package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/cli/operations"
)

func TestProgressIsRewrittenOnATerminalAndListedElsewhere(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "a: booting\nb: booting\nwarning: careful\na: serving\n",
		true:  "… a: booting\n<1>… a: booting\n… b: booting\n<2>warning: careful\n… a: booting\n… b: booting\n<2>a: serving\n… b: booting\n<1>",
	} {
		var out strings.Builder
		d := newDisplay(&out)
		if terminal {
			d.size = func() (int, int, error) { return 80, 24, nil }
		}
		warning := operations.Event{Message: "careful", Warning: true}
		for _, event := range []operations.Event{
			{Subject: "a", Message: "booting"}, {Subject: "a", Message: "booting"}, {Subject: "b", Message: "booting"}, warning, warning, {Subject: "a", Message: "serving", Done: true},
		} {
			d.show(event)
		}
		d.settle()
		got := regexp.MustCompile(`\x1b\[(\d)F\x1b\[J`).ReplaceAllString(out.String(), "<$1>")
		got = strings.ReplaceAll(regexp.MustCompile(` +\d+s  | {5}`).ReplaceAllString(got, ""), "…  ", "… ")
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
