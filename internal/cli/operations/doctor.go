package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/cli/doctor"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/provider/state"
)

// Grant is the account's permission on one object.
type Grant = vcenter.Grant

// Diagnosis is what the preflight finds.
type Diagnosis struct {
	Role     []Grant       `json:"role"`
	Problems spec.Problems `json:"problems"`
	Warnings []string      `json:"warnings"`
}

// Doctor runs the preflight alone, as if every pool were about to make a VM. For a program that has its settings in code it
// takes those of the last update, of one cluster or with an empty name of all.
func (s *Stack) Doctor(ctx context.Context, cluster string) (Diagnosis, error) {
	diagnosis := Diagnosis{Role: []Grant{}, Problems: spec.Problems{}, Warnings: []string{}}
	if err := s.engine.CheckLayout(); err != nil {
		return diagnosis, err
	}
	var records state.Records
	if s.engine.Project.HasOwnProgram() || cluster != "" {
		var err error
		_, records, err = s.records(ctx)
		if err != nil {
			return diagnosis, err
		}
	}
	err := s.engine.WithCluster(ctx, func(config map[string]string, merged stackfile.Merged) error {
		isInFile := !s.engine.Project.HasOwnProgram() || len(records) <= 1 && hasWholeCluster(config)
		if !isInFile || cluster != "" {
			return diagnosis.addStored(ctx, config, records, cluster)
		}
		report, err := doctor.ExamineWithEndpoint(ctx, config)
		report.Problems = merged.Locate(report.Problems)
		diagnosis.add(report)
		return err
	})
	return diagnosis, err
}

var errNothingStored = errors.New("no update has recorded the cluster's settings yet, and doctor does not run the program; " +
	"run `slipway plan`, which makes the same checks")

func (d *Diagnosis) addStored(ctx context.Context, config map[string]string, records state.Records, cluster string) error {
	chosen, err := records.Choose(cluster)
	if errors.Is(err, state.ErrNoCluster) {
		return errNothingStored
	} else if err != nil {
		return err
	}
	d.Warnings = append(d.Warnings, "these are the settings of the last update; `slipway plan` checks those that the program has now")
	for _, record := range chosen {
		if record.Config.Cluster == nil {
			return errNothingStored
		}
		account, err := accountFor(config, record)
		if err != nil {
			return err
		}
		report, err := doctor.ExamineCluster(ctx, record.Settings(), account)
		if err != nil {
			return err
		}
		d.add(report)
	}
	return nil
}

// add keeps one permission for each object, since vSphere gives an account only one role there.
func (d *Diagnosis) add(report vcenter.Report) {
	d.Problems = append(d.Problems, report.Problems...)
	for _, warning := range report.Warnings {
		if !slices.Contains(d.Warnings, warning) {
			d.Warnings = append(d.Warnings, warning)
		}
	}
	earlier := len(d.Role)
	for _, grant := range report.Role {
		i := slices.IndexFunc(d.Role[:earlier], func(other Grant) bool { return other.Kind == grant.Kind && other.Path == grant.Path })
		if i < 0 {
			d.Role = append(d.Role, grant)
			continue
		}
		merged := &d.Role[i]
		merged.Optional = !isRequired(*merged) && !isRequired(grant) && (merged.Optional || grant.Optional)
		merged.Propagate = merged.Propagate || grant.Propagate
		merged.Privileges = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged.Privileges, grant.Privileges))))
	}
}

func isRequired(grant Grant) bool { return !grant.Optional && !grant.IsReadOnly() }

func hasWholeCluster(config map[string]string) bool {
	_, err := spec.Load([]byte(config[stackfile.ClusterKey]))
	return err == nil
}

// Text is the role.
func (d Diagnosis) Text() string {
	var text strings.Builder
	text.WriteString("The least role. Give the account each of these permissions, with propagation only where it says so.\n")
	for _, grant := range d.Role {
		if !grant.IsReadOnly() {
			fmt.Fprintf(&text, "\n%s\n  %s\n", heading(grant), strings.Join(grant.Privileges, "\n  "))
		}
	}
	title := "\nThe built-in role Read-only on\n"
	for _, grant := range d.Role {
		if grant.IsReadOnly() {
			fmt.Fprintf(&text, "%s  %s\n", title, heading(grant))
			title = ""
		}
	}
	return text.String()
}

func heading(grant Grant) string {
	text := grant.Kind + " " + cmp.Or(grant.Path, "permission")
	if grant.Propagate {
		text += ", with propagation"
	}
	if grant.Optional {
		text += " (Read-only will do, but then no DRS rule keeps machines apart)"
	}
	return text
}
