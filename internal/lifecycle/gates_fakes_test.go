package lifecycle_test

import (
	"context"
	"errors"
	"strconv"

	"github.com/slipway/slipway/internal/config/spec"
)

// simGates is what the gates see of the world.
type simGates struct {
	record        string
	recordVersion int
	// unmet is why no condition holds.
	unmet error
}

func (w *world) DrainRecord(context.Context) (text, version string, err error) {
	err = w.change(func() { text, version = w.gates.record, strconv.Itoa(w.gates.recordVersion) })
	return text, version, err
}

func (w *world) SaveDrainRecord(_ context.Context, text, version string) error {
	if err := w.request(); err != nil {
		return err
	}
	if version != strconv.Itoa(w.gates.recordVersion) {
		return errors.New("the object has been modified")
	}
	w.gates.record = text
	w.gates.recordVersion++
	return nil
}

func (w *world) CheckCondition(context.Context, spec.GateCondition) error {
	return errors.Join(w.request(), w.gates.unmet)
}
