package vcentertest

import (
	"slices"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// Deny takes privileges on one object from the account. That shows only when it asks what it holds.
func (s *Server) Deny(on types.ManagedObjectReference, privileges ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.denied == nil {
		s.denied = map[types.ManagedObjectReference][]string{}
	}
	s.denied[on] = privileges
}

// authority stands before the simulator's, which grants everything.
type authority struct {
	*simulator.AuthorizationManager
	server *Server
}

func (a *authority) HasPrivilegeOnEntities(request *types.HasPrivilegeOnEntities) soap.HasFault {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	body := a.AuthorizationManager.HasPrivilegeOnEntities(request).(*methods.HasPrivilegeOnEntitiesBody)
	for _, entity := range body.Res.Returnval {
		for i, privilege := range entity.PrivAvailability {
			entity.PrivAvailability[i].IsGranted = !slices.Contains(a.server.denied[entity.Entity], privilege.PrivId)
		}
	}
	return body
}
