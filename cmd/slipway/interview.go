package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// interview asks, on a terminal, for the flags that were left out. It keeps its first error, and asks nothing after it.
type interview struct {
	*prompt
	err error
	// hasAnswers says that the flags hold something that was typed.
	hasAnswers bool
}

func (i *interview) given(flag string) string { return i.cmd.Flag(flag).Value.String() }

// remember makes an answer the value of its flag.
func (i *interview) remember(flag, answer string) {
	if i.err != nil {
		return
	}
	if i.cmd.Flags().Set(flag, answer) != nil {
		// Only a number's flag refuses anything.
		i.err = fmt.Errorf("--%s: %q is not a whole number", flag, answer)
		return
	}
	i.hasAnswers = true
}

// commandLine repeats the command with the answers so far. The password is no flag, so it is not among them.
func (i *interview) commandLine() string {
	words := strings.Fields(i.cmd.CommandPath())
	i.cmd.Flags().Visit(func(flag *pflag.Flag) { words = append(words, "--"+flag.Name+"="+flag.Value.String()) })
	return commandLine(words)
}

// answer is for a flag that must have a value. It does not ask if there is a fallback or only one choice.
func (i *interview) answer(flag, fallback string, choices ...string) string {
	if answer := cmp.Or(i.given(flag), fallback); answer != "" || i.err != nil {
		return answer
	}
	usage := i.cmd.Flag(flag).Usage
	switch {
	case len(choices) == 1:
		return choices[0]
	case !i.isPossible() && len(choices) > 0:
		i.err = fmt.Errorf("give %s with --%s, one of: %s", usage, flag, strings.Join(choices, ", "))
	case !i.isPossible():
		i.err = fmt.Errorf("give %s with --%s", usage, flag)
	}
	var answer string
	for answer == "" && i.err == nil {
		answer = i.choose("Give "+usage, choices)
	}
	i.remember(flag, answer)
	return answer
}

// list is answer for values with commas or spaces between them.
func (i *interview) list(flag string) []string {
	return strings.Fields(strings.ReplaceAll(i.answer(flag, ""), ",", " "))
}

// optional is for a flag whose default will do.
func (i *interview) optional(flag string, choices ...string) string {
	if given := i.cmd.Flag(flag); !given.Changed && i.err == nil && i.isPossible() {
		answer := i.choose(fmt.Sprintf("Give %s [%s]", given.Usage, cmp.Or(given.DefValue, "none")), choices)
		i.remember(flag, cmp.Or(answer, given.DefValue))
	}
	return i.given(flag)
}

// oneOf is optional, and takes nothing but the choices.
func (i *interview) oneOf(flag string, choices ...string) string {
	answer := i.optional(flag, choices...)
	if i.err == nil && !slices.Contains(choices, answer) {
		i.err = fmt.Errorf("--%s: %q is not one of %s; for another, edit the file afterwards", flag, answer, strings.Join(choices, ", "))
	}
	return answer
}

// number is optional for a flag that holds one.
func (i *interview) number(flag string) int {
	// The flag has refused anything else.
	n, _ := strconv.Atoi(i.optional(flag))
	return n
}

// choose takes a choice's number for the choice.
func (i *interview) choose(question string, choices []string) (answer string) {
	for n, choice := range choices {
		i.cmd.PrintErrf("%3d  %s\n", n+1, choice)
	}
	answer, i.err = i.ask(question)
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(choices) && !slices.Contains(choices, answer) {
		return choices[n-1]
	}
	return answer
}
