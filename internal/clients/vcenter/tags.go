package vcenter

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/tags"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// findTags reports problems as errors even if no VM is made, since tags are changed on VMs that exist.
func (p *zonePool) findTags(ctx context.Context) error {
	wanted := p.pool.Placement.Tags
	if len(wanted) == 0 || !p.client.IsVC() {
		return nil
	}
	for _, category := range slices.Sorted(maps.Keys(wanted)) {
		id, err := p.findTag(ctx, category, wanted[category])
		if problem, unfit := errors.AsType[spec.Problem](err); unfit {
			p.Problems.AddError(p.field("placement.tags"), problem)
		} else if err != nil {
			return err
		}
		p.site.TagIDs = append(p.site.TagIDs, id)
	}
	slices.Sort(p.site.TagIDs)
	return nil
}

func (p *preflight) findTag(ctx context.Context, categoryName, name string) (id string, err error) {
	api, err := p.owner.connectREST(ctx, p.client)
	if err != nil {
		return "", err
	}
	manager := tags.NewManager(api)
	// The API gives each in a request of its own.
	if p.categories == nil {
		p.categories, err = manager.GetCategories(ctx)
		if err != nil {
			return "", err
		}
	}
	category, err := pick("tag category", categoryName, p.categories, func(c tags.Category) (string, string) { return c.ID, c.Name })
	if err != nil {
		return "", err
	}
	kinds := category.AssociableTypes
	if len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasSuffix(kind, "VirtualMachine") }) {
		return "", spec.Problem{
			Message: "the category " + category.Name + " is not for VMs",
			Remedy:  "add Virtual Machine to its object types in vCenter",
		}
	}
	if p.tags[category.ID] == nil {
		p.tags[category.ID], err = manager.GetTagsForCategory(ctx, category.ID)
		if err != nil {
			return "", err
		}
	}
	tag, err := pick(category.Name+" tag", name, p.tags[category.ID], func(t tags.Tag) (string, string) { return t.ID, t.Name })
	return tag.ID, err
}

// Retag gives a VM the wanted tags in place of the former ones. It leaves alone what others have attached.
func (f *ClusterVMs) Retag(ctx context.Context, vm machine.VM, former, wanted []string) error {
	return f.change(ctx, vm, "tagging", func(ctx context.Context, target *object.VirtualMachine) error {
		api, err := f.client.connectREST(ctx, target.Client())
		if err != nil {
			return err
		}
		manager := tags.NewManager(api)
		attached, err := manager.ListAttachedTags(ctx, target)
		// Detaching comes first, as a category may allow only one.
		for _, id := range attached {
			if err == nil && slices.Contains(former, id) && !slices.Contains(wanted, id) {
				err = manager.DetachTag(ctx, id, target)
			}
		}
		for _, id := range wanted {
			if err == nil && !slices.Contains(attached, id) {
				err = manager.AttachTag(ctx, id, target)
			}
		}
		return err
	})
}
