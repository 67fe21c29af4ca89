package spec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// checker collects problems through decoding and validation. It remembers which fields have no usable
// value, so that one mistake is reported once and not again by every rule that reads the field.
type checker struct {
	problems Problems
	// failed holds the fields without a usable value, and damaged those and all that contain one.
	failed, damaged map[string]bool
	// positions maps the entries of a decoded list back to the source, where blank or bad ones were dropped.
	positions map[string][]int
	// stated holds the fields that were decoded, since a stated false or {} leaves no trace in the value.
	stated map[string]bool
	// bareTimes holds the times that were written without a unit.
	bareTimes map[string]string
	// family is that of the addresses in the block at hand.
	family *family
}

func newChecker() *checker {
	return &checker{
		failed: map[string]bool{}, damaged: map[string]bool{}, positions: map[string][]int{}, stated: map[string]bool{}, bareTimes: map[string]string{}, family: ipv4,
	}
}

// fail reports that a field's own value is unusable.
func (k *checker) fail(field, message, remedy string) {
	k.conflict(field, message, remedy)
	k.giveUp(field)
}

// failWith is fail for a parser's error.
func (k *checker) failWith(field string, err error) {
	p := problemOf(field, err)
	k.fail(field, p.Message, p.Remedy)
}

// conflict reports a field that disagrees with another. Other rules can still read it.
func (k *checker) conflict(field, message, remedy string) {
	switch {
	case k.within(field) || len(k.problems) > maxProblems:
	case len(k.problems) == maxProblems:
		k.problems.Add("", fmt.Sprintf("stopped after %d problems", maxProblems), "fix these and check again")
	default:
		k.problems.Add(field, message, remedy)
	}
}

// giveUp silences the rules that read a field.
func (k *checker) giveUp(field string) {
	k.failed[field] = true
	for _, path := range lineage(field) {
		k.damaged[path] = true
	}
}

// within reports whether the field is, or is part of, one that failed.
func (k *checker) within(field string) bool {
	for _, path := range lineage(field) {
		if k.failed[path] {
			return true
		}
	}
	return false
}

// sound reports whether the fields were read whole and have not failed since.
func (k *checker) sound(fields ...string) bool {
	for _, field := range fields {
		if k.damaged[field] || k.within(field) {
			return false
		}
	}
	return true
}

// entry is the path in the source of a decoded list's entry.
func (k *checker) entry(list string, index int) string {
	if positions := k.positions[list]; index < len(positions) {
		index = positions[index]
	}
	return item(list, index)
}

// between checks a number's bounds.
func (k *checker) between(field string, value, least, most int) {
	if value < least || value > most {
		k.fail(field, fmt.Sprintf("%d is out of range", value), fmt.Sprintf("use %d to %d", least, most))
	}
}

func (k *checker) port(field string, port int) { k.between(field, port, 1, 65535) }

// atMost checks the length of a list or a mapping.
func (k *checker) atMost(field string, entries, most int, remedy string) {
	if entries > most {
		k.conflict(field, fmt.Sprintf("has %d entries, and the limit is %d", entries, most), remedy)
	}
}

// unique checks that a value is not among those seen, and adds it to them.
func (k *checker) unique(field, value string, seen map[string]bool) {
	if seen[value] {
		k.fail(field, quote(value)+" is listed twice", "keep one")
	}
	seen[value] = true
}

func (k *checker) duration(field string, d Duration, least, most time.Duration) {
	if number, isBare := k.bareTimes[field]; isBare {
		k.refuse(field, number+" has no unit, so it is ambiguous", unitRemedy(number, least, most))
	}
	if d.Std() < least || d.Std() > most {
		k.fail(field, d.String()+" is out of range", fmt.Sprintf("use %s to %s", Duration(least), Duration(most)))
	}
}

// unitRemedy offers only the units that put the number within its bounds.
func unitRemedy(number string, least, most time.Duration) string {
	var fitting []string
	for _, unit := range []string{"s", "m", "h", "d"} {
		if d, err := ParseDuration(number + unit); err == nil && least <= d.Std() && d.Std() <= most {
			fitting = append(fitting, number+unit)
		}
	}
	if len(fitting) == 0 {
		return fmt.Sprintf("write a time from %s to %s", Duration(least), Duration(most))
	}
	return "write " + strings.Join(fitting, " or ")
}

// given lists the innermost settings that were stated at or under path. A list or a mapping is one setting,
// and so is a block with nothing in it.
func (k *checker) given(path string, value reflect.Value) []string {
	if inner := k.givenIn(path, reflect.Indirect(value), ""); len(inner) > 0 {
		return inner
	}
	isSet := !value.IsZero()
	switch {
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Map:
		isSet = value.Len() > 0
	case len(settingsOf(value)) > 0:
		isSet = false
	}
	if isSet || k.stated[path] {
		return []string{path}
	}
	return nil
}

// givenIn is given for each key of a block but one.
func (k *checker) givenIn(path string, block reflect.Value, except string) (fields []string) {
	for _, s := range settingsOf(block) {
		if s.key != except {
			fields = append(fields, k.given(child(path, s.key), s.value)...)
		}
	}
	return fields
}

// refuse reports a setting that has to go, even if it is encrypted. What else is wrong with it no longer matters.
func (k *checker) refuse(field, message, remedy string) {
	k.problems = slices.DeleteFunc(k.problems, func(p Problem) bool { return slices.Contains(lineage(p.Field), field) })
	delete(k.failed, field)
	k.fail(field, message, remedy)
}
