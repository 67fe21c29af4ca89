package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// interview asks, on a terminal, for the flags that were left out. It keeps its first error, and asks nothing after it.
type interview struct {
	*prompt
	err error
}

// answer is for a flag that must have a value. It does not ask if there is a fallback or only one choice.
func (i *interview) answer(flag, fallback string, choices ...string) string {
	given := i.cmd.Flag(flag)
	answer := cmp.Or(given.Value.String(), fallback)
	if answer == "" && len(choices) == 1 {
		return choices[0]
	}
	for answer == "" && i.err == nil {
		if i.isPossible() {
			answer = i.choose("Give "+given.Usage, choices)
		} else if i.err = fmt.Errorf("give %s with --%s", given.Usage, flag); len(choices) > 0 {
			i.err = fmt.Errorf("%w, one of: %s", i.err, strings.Join(choices, ", "))
		}
	}
	return answer
}

// optional is for a flag whose default will do.
func (i *interview) optional(flag string, choices ...string) string {
	given := i.cmd.Flag(flag)
	if given.Changed || i.err != nil || !i.isPossible() {
		return given.Value.String()
	}
	return cmp.Or(i.choose(fmt.Sprintf("Give %s [%s]", given.Usage, cmp.Or(given.DefValue, "none")), choices), given.DefValue)
}

// oneOf is optional, and takes nothing but the choices.
func (i *interview) oneOf(flag string, choices ...string) string {
	answer := i.optional(flag, choices...)
	if i.err == nil && !slices.Contains(choices, answer) {
		i.err = fmt.Errorf("--%s: %q is not one of %s; for another, edit the file afterwards", flag, answer, strings.Join(choices, ", "))
	}
	return answer
}

func (i *interview) number(flag string) int {
	answer := i.optional(flag)
	n, err := strconv.Atoi(answer)
	if i.err == nil && err != nil {
		i.err = fmt.Errorf("--%s: %q is not a whole number", flag, answer)
	}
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
