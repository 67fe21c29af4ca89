package vcenter

import (
	"cmp"
	"fmt"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
)

// vCenter leaves out what an account may not see, so to it a hidden object and an absent one look the same.
const (
	orHidden = ", or this account cannot see it"
	// askAdministrator is the remedy where the account cannot name what it lacks.
	askAdministrator = "run `slipway doctor` as an administrator, and grant the role that it prints"
)

// noteDenial records a read that vCenter refused, so that the other checks go on. It returns any other error.
func (p *preflight) noteDenial(strict bool, err error) error {
	var denial *types.NoPermission
	if _, denied := fault.As(err, &denial); !denied {
		return err
	}
	what := "an object that the stack uses"
	if denial.Object != nil {
		what = denial.Object.String()
		if e := p.inventory.byID(denial.Object.Value); e != nil {
			what = e.path
		}
	}
	p.problems(strict).Add(spec.UserField, fmt.Sprintf("lacks %s on %s", cmp.Or(denial.PrivilegeId, readOnly), what), askAdministrator)
	return nil
}
