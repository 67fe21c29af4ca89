package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/cli/doctor"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
)

// Grant is the account's permission on one object.
type Grant = vcenter.Grant

// Diagnosis is what the preflight finds.
type Diagnosis struct {
	Role     []Grant       `json:"role"`
	Problems spec.Problems `json:"problems"`
	Warnings []string      `json:"warnings"`
}

// Doctor runs the preflight alone, as if every pool were about to make a VM.
func (s *Stack) Doctor(ctx context.Context, cluster string) (Diagnosis, error) {
	if err := s.engine.CheckLayout(); err != nil {
		return Diagnosis{}, err
	}
	var report vcenter.Report
	err := s.engine.WithCluster(ctx, func(config map[string]string, merged stackfile.Merged) (err error) {
		if s.engine.Project.HasOwnProgram() && !hasWholeCluster(config) {
			return errSettingsInCode
		}
		report, err = doctor.ExamineWithEndpoint(ctx, config)
		report.Problems = merged.Locate(report.Problems)
		return err
	})
	return Diagnosis{Role: append([]Grant{}, report.Role...), Problems: append(spec.Problems{}, report.Problems...), Warnings: append([]string{}, report.Warnings...)}, err
}

var errSettingsInCode = errors.New("the cluster's settings are in the program, and no update has recorded them yet; " +
	"run `slipway plan`, which makes the same checks")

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
