package vcenter

import (
	"slices"
	"strings"

	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// This file answers the AuthorizationManager's questions. The simulator's says yes to all of them.

// holder tells whether some account has a privilege on an object.
type holder func(privilege string, ref types.ManagedObjectReference) bool

func administrator(privilege string, _ types.ManagedObjectReference) bool {
	return slices.Contains(everyPrivilege, privilege)
}

func (v *VCenter) holderOfSession(id string) holder {
	if _, least := v.least.sessions.Load(id); least {
		return v.rights("").holds
	}
	return administrator
}

// holderCalled takes user@domain and DOMAIN\user, as vCenter does.
func (v *VCenter) holderCalled(name string) holder {
	if domain, user, found := strings.Cut(name, `\`); found {
		name = user + "@" + domain
	}
	switch strings.ToLower(name) {
	case site.User:
		return administrator
	case LeastUser:
		return v.rights("").holds
	}
	return func(string, types.ManagedObjectReference) bool { return false }
}

func (holds holder) table(entities []types.ManagedObjectReference, privileges []string) (rows []types.EntityPrivilege) {
	for _, entity := range entities {
		row := types.EntityPrivilege{Entity: entity}
		for _, privilege := range privileges {
			row.PrivAvailability = append(row.PrivAvailability, types.PrivilegeAvailability{PrivId: privilege, IsGranted: holds(privilege, entity)})
		}
		rows = append(rows, row)
	}
	return rows
}

// verdicts replaces govmomi's response, whose encoding leaves out every false.
type verdicts struct {
	Returnval []bool `xml:"returnval"`
}

type verdictsBody struct {
	Res *verdicts `xml:"HasPrivilegeOnEntityResponse"`
}

func (*verdictsBody) Fault() *soap.Fault { return nil }

func (o *overrides) HasPrivilegeOnEntity(request *types.HasPrivilegeOnEntity) soap.HasFault {
	response, holds := new(verdicts), o.v.holderOfSession(request.SessionId)
	for _, privilege := range request.PrivId {
		response.Returnval = append(response.Returnval, holds(privilege, request.Entity))
	}
	return &verdictsBody{Res: response}
}

func (o *overrides) HasPrivilegeOnEntities(request *types.HasPrivilegeOnEntities) soap.HasFault {
	rows := o.v.holderOfSession(request.SessionId).table(request.Entity, request.PrivId)
	return &methods.HasPrivilegeOnEntitiesBody{Res: &types.HasPrivilegeOnEntitiesResponse{Returnval: rows}}
}

func (o *overrides) HasUserPrivilegeOnEntities(request *types.HasUserPrivilegeOnEntities) soap.HasFault {
	rows := o.v.holderCalled(request.UserName).table(request.Entities, request.PrivId)
	return &methods.HasUserPrivilegeOnEntitiesBody{Res: &types.HasUserPrivilegeOnEntitiesResponse{Returnval: rows}}
}

func (o *overrides) FetchUserPrivilegeOnEntities(request *types.FetchUserPrivilegeOnEntities) soap.HasFault {
	response, holds := new(types.FetchUserPrivilegeOnEntitiesResponse), o.v.holderCalled(request.UserName)
	for _, entity := range request.Entities {
		held := slices.DeleteFunc(slices.Clone(everyPrivilege), func(privilege string) bool { return !holds(privilege, entity) })
		response.Returnval = append(response.Returnval, types.UserPrivilegeResult{Entity: entity, Privileges: held})
	}
	return &methods.FetchUserPrivilegeOnEntitiesBody{Res: response}
}

func (o *overrides) RetrieveEntityPermissions(ctx *simulator.Context, request *types.RetrieveEntityPermissions) soap.HasFault {
	if !o.v.isEntity(request.Entity) {
		return &methods.RetrieveEntityPermissionsBody{Fault_: simulator.Fault("", &types.ManagedObjectNotFound{Obj: request.Entity})}
	}
	body := on(ctx, request.This, (*simulator.AuthorizationManager).RetrieveEntityPermissions, request).(*methods.RetrieveEntityPermissionsBody)
	list := slices.Clone(body.Res.Returnval)
	ancestors := map[types.ManagedObjectReference]bool{}
	if request.Inherited {
		o.v.markAncestors(request.Entity, ancestors)
	}
	for ref, held := range o.v.least.permissions.Load().on {
		if ref != request.Entity && (!ancestors[ref] || !held.propagate) {
			continue
		}
		if ref == globalRoot {
			ref = o.v.root() // as vCenter shows it
		}
		list = append(list, types.Permission{Entity: &ref, Principal: LeastUser, RoleId: held.role, Propagate: held.propagate})
	}
	body.Res.Returnval = list
	return body
}
