package vcenter

import (
	"github.com/vmware/govmomi/pbm"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/slipway/slipway/tests/lab/internal/site"
)

// guard stands between the least account and the methods whose answers can name what it may not see. Like overrides,
// it is a managed object to which calls are redirected. An administrator's calls never come here.
type guard struct {
	mo.ExtensibleManagedObject
	v *VCenter
}

// Lock and Unlock opt out of the simulator's locking.
func (*guard) Lock()   {}
func (*guard) Unlock() {}

// installAccounts needs the simulator's endpoints to have been registered.
func (v *VCenter) installAccounts() {
	passwords := map[string]string{site.User: site.Password, LeastUser: LeastPassword}
	v.registry.SessionManager().ValidLogin = func(login *types.Login) bool {
		password, known := passwords[login.UserName]
		return known && login.Password == password
	}
	if policies := v.context().For(pbm.Path).Map; policies != nil {
		policies.Handler = func(ctx *simulator.Context, call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
			return nil, v.admit(ctx, call)
		}
	}
}

func isLeast(ctx *simulator.Context) bool {
	return ctx.Session != nil && ctx.Session.UserName == LeastUser
}

// admit returns the fault of a call for which its account lacks a privilege.
func (v *VCenter) admit(ctx *simulator.Context, call *simulator.Method) types.BaseMethodFault {
	var wanted needs
	if login, ok := call.Body.(*types.Login); ok && login.UserName == LeastUser && login.Password == LeastPassword {
		wanted.add(new(v.root()), systemView) // so an account with no permission cannot log in
	} else if isLeast(ctx) {
		v.least.sessions.Store(ctx.Session.Key, true)
		wanted = v.needsOf(call)
	} else {
		return nil
	}
	if fault := v.rights(call.Name).demand(wanted); fault != nil {
		return fault
	}
	return nil
}

func isScreened(call *simulator.Method) bool {
	switch call.Body.(type) {
	case *types.RetrieveProperties, *types.RetrievePropertiesEx, *types.ContinueRetrievePropertiesEx, *types.WaitForUpdatesEx,
		*types.FindByUuid, *types.FindByInventoryPath, *types.FindChild, *types.DVSManagerLookupDvPortGroup:
		return true
	}
	return false
}

// on calls a method of the object that the client meant, locked as the simulator would lock it.
func on[Object mo.Reference, Request any](
	ctx *simulator.Context, this types.ManagedObjectReference, method func(Object, *simulator.Context, Request) soap.HasFault, request Request,
) (answer soap.HasFault) {
	object := ctx.Session.Get(this).(Object)
	ctx.WithLock(object, func() { answer = method(object, ctx, request) })
	return answer
}

func (g *guard) RetrieveProperties(ctx *simulator.Context, request *types.RetrieveProperties) soap.HasFault {
	body := on(ctx, request.This, (*simulator.PropertyCollector).RetrieveProperties, request).(*methods.RetrievePropertiesBody)
	if body.Res != nil {
		body.Res.Returnval = g.v.rights("RetrieveProperties").screenObjects(body.Res.Returnval, request.SpecSet)
	}
	return body
}

func (g *guard) RetrievePropertiesEx(ctx *simulator.Context, request *types.RetrievePropertiesEx) soap.HasFault {
	body := on(ctx, request.This, (*simulator.PropertyCollector).RetrievePropertiesEx, request).(*methods.RetrievePropertiesExBody)
	if body.Res != nil && body.Res.Returnval != nil {
		body.Res.Returnval.Objects = g.v.rights("RetrievePropertiesEx").screenObjects(body.Res.Returnval.Objects, request.SpecSet)
	}
	return body
}

func (g *guard) ContinueRetrievePropertiesEx(ctx *simulator.Context, request *types.ContinueRetrievePropertiesEx) soap.HasFault {
	body := on(ctx, request.This, (*simulator.PropertyCollector).ContinueRetrievePropertiesEx, request).(*methods.ContinueRetrievePropertiesExBody)
	if body.Res != nil {
		body.Res.Returnval.Objects = g.v.rights("ContinueRetrievePropertiesEx").screenObjects(body.Res.Returnval.Objects, nil)
	}
	return body
}

func (g *guard) WaitForUpdatesEx(ctx *simulator.Context, request *types.WaitForUpdatesEx) soap.HasFault {
	body := on(ctx, request.This, (*simulator.PropertyCollector).WaitForUpdatesEx, request).(*methods.WaitForUpdatesExBody)
	if body.Res != nil && body.Res.Returnval != nil {
		rights, filters := g.v.rights("WaitForUpdatesEx"), body.Res.Returnval.FilterSet
		for i := range filters {
			filters[i].ObjectSet = rights.screenUpdates(filters[i].ObjectSet)
		}
	}
	return body
}

func (g *guard) FindByUuid(ctx *simulator.Context, request *types.FindByUuid) soap.HasFault {
	body := on(ctx, request.This, (*simulator.SearchIndex).FindByUuid, request).(*methods.FindByUuidBody)
	body.Res.Returnval = g.unlessHidden(body.Res.Returnval)
	return body
}

func (g *guard) FindByInventoryPath(ctx *simulator.Context, request *types.FindByInventoryPath) soap.HasFault {
	body := on(ctx, request.This, (*simulator.SearchIndex).FindByInventoryPath, request).(*methods.FindByInventoryPathBody)
	body.Res.Returnval = g.unlessHidden(body.Res.Returnval)
	return body
}

func (g *guard) FindChild(ctx *simulator.Context, request *types.FindChild) soap.HasFault {
	body := on(ctx, request.This, (*simulator.SearchIndex).FindChild, request).(*methods.FindChildBody)
	if body.Res != nil {
		body.Res.Returnval = g.unlessHidden(body.Res.Returnval)
	}
	return body
}

func (g *guard) DVSManagerLookupDvPortGroup(ctx *simulator.Context, request *types.DVSManagerLookupDvPortGroup) soap.HasFault {
	lookup := (*simulator.DistributedVirtualSwitchManager).DVSManagerLookupDvPortGroup
	body := on(ctx, request.This, lookup, request).(*methods.DVSManagerLookupDvPortGroupBody)
	if body.Res != nil {
		body.Res.Returnval = g.unlessHidden(body.Res.Returnval)
	}
	return body
}

func (g *guard) unlessHidden(found *types.ManagedObjectReference) *types.ManagedObjectReference {
	if found == nil || g.v.rights("").isHidden(*found) {
		return nil
	}
	return found
}
