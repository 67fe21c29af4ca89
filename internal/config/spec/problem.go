package spec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is one mistake in the configuration.
type Problem struct {
	// Field is the path of the setting, in the notation of `pulumi config set --path`.
	Field   string `json:"field"`
	Message string `json:"message"`
	// Remedy says what to do about it.
	Remedy string `json:"remedy"`
}

func (p Problem) Error() string {
	text := p.Message
	if p.Field != "" {
		text = p.Field + ": " + text
	}
	if p.Remedy != "" {
		text += "; " + p.Remedy
	}
	return text
}

// Problems is an error that lists every mistake found.
type Problems []Problem

// Add records a mistake, unless the same one is already listed.
func (ps *Problems) Add(field, message, remedy string) {
	if p := (Problem{field, message, remedy}); !slices.Contains(*ps, p) {
		*ps = append(*ps, p)
	}
}

// AddError records a parser's error against a field, keeping its remedy if it has one.
func (ps *Problems) AddError(field string, err error) {
	p := problemOf(field, err)
	ps.Add(p.Field, p.Message, p.Remedy)
}

func problemOf(field string, err error) Problem {
	if p, ok := errors.AsType[Problem](err); ok {
		return Problem{field, p.Message, p.Remedy}
	}
	return Problem{Field: field, Message: err.Error()}
}

// Err is nil when there is no problem.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps
}

func (ps Problems) Error() string {
	var b strings.Builder
	if len(ps) == 1 {
		b.WriteString("1 problem in the configuration:")
	} else {
		fmt.Fprintf(&b, "%d problems in the configuration:", len(ps))
	}
	for _, p := range ps {
		b.WriteString("\n  " + Problem{Field: p.Field, Message: p.Message}.Error())
		if p.Remedy != "" {
			b.WriteString("\n    fix: " + p.Remedy)
		}
	}
	return b.String()
}

// mistake is a parser's error. The caller knows the field.
func mistake(message, remedy string) error { return Problem{Message: message, Remedy: remedy} }

// quote shows a value in a message, cut short so that a pasted file cannot flood the report.
func quote(text string) string {
	const longest = 70
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "..."
	}
	return strconv.Quote(text)
}
