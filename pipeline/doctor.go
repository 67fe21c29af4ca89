package pipeline

import (
	"context"
	"fmt"
	"strings"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/internal/doctor"
	"github.com/slipway/slipway/internal/vcenter"
)

// Grant is what the account needs on one object.
type Grant = vcenter.Grant

// Diagnosis is what the preflight finds.
type Diagnosis struct {
	Role     []Grant             `json:"role"`
	Problems components.Problems `json:"problems"`
	Warnings []string            `json:"warnings"`
}

// Doctor runs the preflight alone, as if every pool were about to make a VM.
func (s *Stack) Doctor(ctx context.Context) (Diagnosis, error) {
	config, err := s.engine.Config(ctx)
	if err != nil {
		return Diagnosis{}, err
	}
	report, err := doctor.Examine(ctx, config)
	return Diagnosis{Role: report.Role, Problems: append(components.Problems{}, report.Problems...), Warnings: append([]string{}, report.Warnings...)}, err
}

// Text is the role.
func (d Diagnosis) Text() string {
	var text strings.Builder
	text.WriteString("The least role, beside Read-only on these objects, on the hosts, and on all above them:\n")
	for _, grant := range d.Role {
		optional := ""
		if grant.Optional {
			optional = " (optional)"
		}
		fmt.Fprintf(&text, "\n%s %s%s\n  %s\n", grant.Kind, grant.Path, optional, strings.Join(grant.Privileges, "\n  "))
	}
	return text.String()
}
