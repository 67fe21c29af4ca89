package operations

import (
	"context"

	"github.com/slipway/slipway/internal/clients/vcenter"
)

// Drift is how the world differs from the stack's settings.
type Drift struct {
	// Plan is what an update with a refresh would put right.
	Plan Plan `json:"plan"`
	// Deviations are changes to VMs by hand, which stay until the machine is replaced.
	Deviations []Deviation `json:"deviations"`
}

// Deviation is one way in which a VM differs from how it was made.
type Deviation struct {
	Machine string `json:"machine"`
	Text    string `json:"text"`
}

// IsEmpty tells whether there is none.
func (d Drift) IsEmpty() bool { return d.Plan.IsEmpty() && len(d.Deviations) == 0 }

// Drift changes nothing, not even the state.
func (s *Stack) Drift(ctx context.Context) (drift Drift, err error) {
	drift.Plan, err = s.Plan(ctx, Request{Refresh: true, NoPolicies: true})
	if err != nil {
		return drift, err
	}
	reports, err := s.look(ctx)
	drift.Deviations = []Deviation{}
	for _, look := range reports {
		for _, text := range look.Deviations {
			drift.Deviations = append(drift.Deviations, Deviation{look.Name.String(), text})
		}
	}
	return drift, err
}

// look finds the VMs of the clusters in state, whichever program has declared them.
func (s *Stack) look(ctx context.Context) (reports []vcenter.VMReport, err error) {
	_, records, err := s.records(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		err := s.withVCenter(ctx, record, func(client *vcenter.Client) error {
			found, err := client.ReportVMs(ctx, record.Name())
			reports = append(reports, found...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// Text is the drift for a terminal or a log.
func (d Drift) Text() string {
	if len(d.Deviations) == 0 {
		return d.Plan.Text()
	}
	var rows [][]string
	for _, deviation := range d.Deviations {
		rows = append(rows, []string{deviation.Machine, deviation.Text})
	}
	return d.Plan.Text() + "\nChanged by hand; `slipway replace` gives a node a new machine:\n" + table(rows)
}
