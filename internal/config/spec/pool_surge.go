package spec

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// RollLimits returns maxSurge and maxUnavailable for a pool of that size. As in a Deployment, a percentage is rounded up for
// the first and down for the second, which becomes 1 if both come to 0.
func (w WorkerPool) RollLimits(size int) (surge, unavailable int) {
	w = w.withDefaults()
	if w.MaxSurgePercent != nil {
		surge = (*w.MaxSurgePercent*size + 99) / 100
	} else {
		surge = *w.MaxSurge
	}
	if w.MaxUnavailablePercent != nil {
		unavailable = *w.MaxUnavailablePercent * size / 100
	} else {
		unavailable = *w.MaxUnavailable
	}
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, unavailable
}

func (w WorkerPool) withRollDefaults() WorkerPool {
	if w.MaxSurge == nil && w.MaxSurgePercent == nil {
		w.MaxSurge = new(1)
	}
	if w.MaxUnavailable == nil && w.MaxUnavailablePercent == nil {
		w.MaxUnavailable = new(0)
		if statesZero(w.MaxSurge, w.MaxSurgePercent) {
			w.MaxUnavailable = new(1)
		}
	}
	return w
}

func statesZero(number, percent *int) bool {
	return number != nil && *number == 0 || percent != nil && *percent == 0
}

func (k *checker) rollLimits(path string, w WorkerPool) {
	k.rollLimit(path, "maxSurge", w.MaxSurge, w.MaxSurgePercent)
	k.rollLimit(path, "maxUnavailable", w.MaxUnavailable, w.MaxUnavailablePercent)
	if statesZero(w.MaxSurge, w.MaxSurgePercent) && statesZero(w.MaxUnavailable, w.MaxUnavailablePercent) &&
		k.sound(path+".maxSurge", path+".maxSurgePercent", path+".maxUnavailablePercent") {
		k.fail(path+".maxUnavailable", "is 0 and so is maxSurge, so a roll could never start", "set one of them to 1 or more")
	}
}

func (k *checker) rollLimit(path, key string, number, percent *int) {
	field := child(path, key)
	switch {
	case number != nil && percent != nil:
		k.fail(field, "is set, and so is "+key+PercentSuffix, "keep one")
	case number != nil:
		k.between(field, *number, 0, MaxNodes)
	case percent != nil:
		k.between(field+PercentSuffix, *percent, 0, 100)
	}
}

// PercentSuffix ends the key that holds the percentage for another. Typed arguments need a key for each kind of value, and a
// stack file can write maxSurge: 25% for maxSurgePercent: 25.
const PercentSuffix = "Percent"

// workerPool also reads percentages.
func (d *decoder) workerPool(path string, raw json.RawMessage, into *WorkerPool) {
	members, ok := d.members(path, raw)
	if !ok {
		return
	}
	percentOf := map[string]**int{"maxSurge": &into.MaxSurgePercent, "maxUnavailable": &into.MaxUnavailablePercent}
	var others, percentages []member
	for _, m := range members {
		if text, _ := stringOf(m.value); percentOf[m.key] != nil && strings.Contains(text, "%") {
			percentages = append(percentages, m)
		} else {
			others = append(others, m)
		}
	}
	d.fields(path, others, reflect.ValueOf(into).Elem())
	for _, m := range percentages {
		field := child(path, m.key)
		d.stated[field] = true
		if *percentOf[m.key] != nil {
			d.fail(field, "is set, and so is "+m.key+PercentSuffix, "keep one")
		} else if err := read(m.value, percentOf[m.key], parsePercent); err != nil {
			d.failWith(field, err)
		}
	}
}

func parsePercent(text string) (*int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(strings.TrimSuffix(text, "%")))
	if err != nil || n < 0 || n > 100 {
		return nil, mistake(quote(text)+" is not a whole percentage from 0% to 100%", "write one such as 25%, or a number of machines")
	}
	return &n, nil
}
