package vcenter

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/task"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/internal/config/spec"
)

func (p *preflight) checkPrivileges(ctx context.Context) error {
	for _, zonePool := range p.zonePools {
		zonePool.listNeeds()
	}
	p.listStrayNeeds()
	p.Role = p.role()
	for _, n := range mergeNeeds(p.needs) {
		lacks, err := missingPrivileges(ctx, p.client, n.on.ref, n.privileges)
		if err != nil {
			return err
		}
		if len(lacks) > 0 {
			p.problems(n.lack == refused).Add(spec.UserField,
				fmt.Sprintf("lacks %s on the %s %s", strings.Join(lacks, ", "), p.wordFor(n.on), n.on.path),
				"add that to its role there; `slipway doctor` prints the least role")
		}
	}
	return nil
}

// mergeNeeds merges the needs that are to be checked, so that an object gets at most one refusal and one warning.
func mergeNeeds(needs []need) (merged []need) {
	for _, n := range needs {
		if n.lack == unchecked || len(n.privileges) == 0 {
			continue
		}
		i := slices.IndexFunc(merged, func(m need) bool { return m.on == n.on && m.lack == n.lack })
		if i < 0 {
			i = len(merged)
			merged = append(merged, n)
		}
		merged[i].privileges = union(merged[i].privileges, n.privileges)
	}
	return merged
}

// missingPrivileges returns those of some privileges that the session does not hold on an object.
func missingPrivileges(
	ctx context.Context, client *vim25.Client, on types.ManagedObjectReference, privileges []string,
) (lacks []string, err error) {
	current, err := session.NewManager(client).UserSession(ctx)
	if err != nil {
		return nil, err
	}
	if current == nil {
		return nil, task.Error{LocalizedMethodFault: &types.LocalizedMethodFault{Fault: &types.NotAuthenticated{}}}
	}
	answer, err := methods.HasPrivilegeOnEntities(ctx, client, &types.HasPrivilegeOnEntities{
		This:   *client.ServiceContent.AuthorizationManager,
		Entity: []types.ManagedObjectReference{on}, SessionId: current.Key, PrivId: privileges,
	})
	if isDenied(err) {
		// Even to ask takes Read-only there.
		return privileges, nil
	}
	if err != nil {
		return nil, err
	}
	for _, entity := range answer.Returnval {
		for _, privilege := range entity.PrivAvailability {
			if !privilege.IsGranted {
				lacks = append(lacks, privilege.PrivId)
			}
		}
	}
	return lacks, nil
}
