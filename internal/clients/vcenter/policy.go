package vcenter

import (
	"context"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/pbm"
	pbmtypes "github.com/vmware/govmomi/pbm/types"
	"github.com/vmware/govmomi/vim25/types"
)

// findPolicy resolves the storage policy.
func (p *zonePool) findPolicy(ctx context.Context) error {
	name := p.pool.Placement.StoragePolicy
	if name == "" || !p.client.IsVC() {
		return nil
	}
	client, err := pbm.NewClient(ctx, p.client)
	if err != nil {
		return err
	}
	storage := pbmtypes.PbmProfileResourceType{ResourceType: string(pbmtypes.PbmProfileResourceTypeEnumSTORAGE)}
	ids, err := client.QueryProfile(ctx, storage, string(pbmtypes.PbmProfileCategoryEnumREQUIREMENT))
	if fault.Is(err, &types.NoPermission{}) {
		return nil // The check of privileges names it.
	} else if err != nil {
		return err
	}
	profiles, err := client.RetrieveContent(ctx, ids)
	if err != nil {
		return err
	}
	profile, err := pick("storage policy", name, profiles, func(p pbmtypes.BasePbmProfile) (string, string) {
		return p.GetPbmProfile().ProfileId.UniqueId, p.GetPbmProfile().Name
	})
	if err != nil {
		p.problems(p.strict).AddError(p.field("placement.storagePolicy"), err)
	} else {
		p.site.StoragePolicyID = profile.GetPbmProfile().ProfileId.UniqueId
	}
	return nil
}
