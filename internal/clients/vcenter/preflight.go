package vcenter

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Request is what an update is about to do.
type Request struct {
	Cluster spec.Cluster
	// ID is the cluster's ID, or empty while it has none.
	ID string
	// NewVMs are the VMs that it makes, and VMRefs those that are there.
	NewVMs []NewVM
	VMRefs []VMRef
	// Known has the last plan's sites. For a zone pool that gets no new VM, a problem is only a warning, and the image is not
	// looked for. So a cluster can be scaled in, or repaired elsewhere, whatever has been renamed or deleted.
	Known map[string]machine.Site
	// Shapes are those of the plan that Known belongs to.
	Shapes map[string]machine.Shape
	// InventoryScan is the one that the plan was made with.
	InventoryScan InventoryScan
}

// NewVM is a VM that does not exist yet.
type NewVM struct {
	Name machine.Name
	// Clear names the VMs that are retired before it is made, and After the slots of its pool that have been replaced by then.
	Clear []string
	After []int
}

// Report is what the preflight has found.
type Report struct {
	// Sites are by spec.Pool.Key.
	Sites    map[string]machine.Site
	Problems spec.Problems
	// Warnings each start with a field.
	Warnings []string
	// Role is the least that the account needs.
	Role []Grant
}

// Preflight finds each pool's site, and reports all that is missing, ambiguous, unfit or forbidden. It changes nothing.
func (c *Client) Preflight(ctx context.Context, request Request) (report Report, err error) {
	seen := request.InventoryScan.inventory
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) (err error) {
		// The first attempt reuses the inventory that the plan was made with.
		inv := seen
		seen = nil
		if inv == nil {
			inv, err = readInventory(ctx, client)
			if err != nil {
				return err
			}
		}
		p := c.newPreflight(client, inv, request)
		err = p.run(ctx)
		report = p.Report
		return err
	})
	return report, err
}

func (c *Client) newPreflight(client *vim25.Client, inv inventory, request Request) *preflight {
	return &preflight{
		Request: request, Report: Report{Sites: map[string]machine.Site{}, Warnings: slices.Clone(request.InventoryScan.warnings)},
		owner: c, client: client, inventory: inv, root: &entity{ref: client.ServiceContent.RootFolder, path: "/"}, global: &entity{},
		computes: map[*entity]*compute{}, images: map[string]image{}, tags: map[string][]tags.Tag{},
	}
}

type preflight struct {
	Request
	Report
	owner     *Client
	client    *vim25.Client
	inventory inventory
	// root and global take permissions, and are in no listing.
	root, global *entity
	zonePools    []*zonePool
	needs        []need
	// These cache what several pools share.
	computes   map[*entity]*compute
	images     map[string]image
	categories []tags.Category
	tags       map[string][]tags.Tag
	// nonFatal are the problems of zone pools that get no new VM. They are reported as warnings.
	nonFatal spec.Problems
}

func (p *preflight) run(ctx context.Context) error {
	p.listZonePools()
	for _, zonePool := range p.zonePools {
		for _, step := range []func(context.Context) error{
			zonePool.locate, zonePool.findSwitches, zonePool.findImage, zonePool.findHosts,
			zonePool.checkAdapters, zonePool.findPolicy, zonePool.findTags,
		} {
			if err := p.noteDenial(zonePool.strict, step(ctx)); err != nil {
				return err
			}
		}
		zonePool.checkImage()
		zonePool.planStaging()
	}
	p.checkRelease()
	p.warnOfNeighbours()
	for _, step := range []func(context.Context) error{p.checkStandalone, p.chooseHosts, p.checkDatastoreSpace, p.checkPrivileges} {
		if err := p.noteDenial(p.makesVMs(), step(ctx)); err != nil {
			return err
		}
	}
	for _, zonePool := range p.zonePools {
		site := zonePool.site
		if !zonePool.strict {
			site = p.Known[zonePool.pool.Key()]
			site.TagIDs = zonePool.site.TagIDs
			site.HostPlacements = nil
		}
		site.Aliases = p.InventoryScan.aliases[zonePool.pool.Key()]
		p.Sites[zonePool.pool.Key()] = site
	}
	for _, problem := range p.nonFatal {
		if !slices.Contains(p.Problems, problem) {
			p.warn(problem.Error())
		}
	}
	return nil
}

func (p *preflight) makesVMs() bool {
	return slices.ContainsFunc(p.zonePools, func(zonePool *zonePool) bool { return zonePool.strict })
}

// oldestRelease is the oldest vSphere that the plugin supports.
const oldestRelease = 8

func (p *preflight) checkRelease() {
	version := p.client.ServiceContent.About.Version
	major, _, _ := strings.Cut(version, ".")
	if release, err := strconv.Atoi(major); err == nil && release < oldestRelease {
		p.warn(spec.ServerField + ": this is vSphere " + version + ", and Slipway and the vSphere plugin support 8 and 9")
	}
}

func (p *preflight) warn(text string) {
	if !slices.Contains(p.Warnings, text) {
		p.Warnings = append(p.Warnings, text)
	}
}

func (p *preflight) problems(strict bool) *spec.Problems {
	if strict {
		return &p.Problems
	}
	return &p.nonFatal
}
