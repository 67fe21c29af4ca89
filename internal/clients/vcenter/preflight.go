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
	// ID is the cluster's. It is empty while the cluster has none.
	ID string
	// NewVMs are the VMs that it makes, and VMRefs those that are there.
	NewVMs []NewVM
	VMRefs []VMRef
	// Known has the last sites. Where one of them gets no new VM, a problem is only a warning, and the image is
	// not looked for. So a cluster can be scaled in, or mended elsewhere, whatever has been renamed or deleted.
	Known map[string]machine.Site
	// Shapes are those of the plan that Known belongs to.
	Shapes map[string]machine.Shape
	// Surroundings are those that the plan was made with.
	Surroundings Surroundings
}

// NewVM is a VM that does not exist yet.
type NewVM struct {
	Name machine.Name
	// Clear names the VMs that go before it is made, and After the slots of its pool that are renewed by then.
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
	seen := request.Surroundings.inventory
	err = c.do(ctx, func(ctx context.Context, client *vim25.Client) (err error) {
		// Only another attempt reads it again.
		inv := seen
		if seen = nil; inv == nil {
			if inv, err = readInventory(ctx, client); err != nil {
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
		Request: request, Report: Report{Sites: map[string]machine.Site{}, Warnings: slices.Clone(request.Surroundings.warnings)},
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
	parts        []*part
	needs        []need
	// These spare a second look at what pools share.
	computes   map[*entity]*compute
	images     map[string]image
	categories []tags.Category
	tags       map[string][]tags.Tag
	// doubts are the problems of parts that get no VM.
	doubts spec.Problems
}

// part is a pool, or its share of one failure domain. An object that cannot be found is nil.
type part struct {
	*preflight
	pool   spec.Pool
	newVMs []NewVM
	// strict is set if VMs are made here.
	strict bool
	site   machine.Site

	datacenter, resourcePool, datastore, folder *entity
	networks                                    []*entity
	image                                       image
	compute                                     *compute
	// hosts are those that can run its VMs now.
	hosts []host
	// migrates is set if the plugin may have to take a VM back to its seat from where DRS started it.
	migrates bool
}

func (p *preflight) run(ctx context.Context) error {
	p.divide()
	for _, part := range p.parts {
		for _, step := range []func(context.Context) error{
			part.locate, part.findSwitches, part.findImage, part.findHosts, part.checkAdapters, part.findPolicy, part.findTags,
		} {
			if err := p.noteDenial(part.strict, step(ctx)); err != nil {
				return err
			}
		}
		part.checkImage()
		part.planStaging()
	}
	p.checkRelease()
	p.warnOfNeighbours()
	for _, step := range []func(context.Context) error{p.checkStandalone, p.hostPlacement, p.checkRoom, p.checkPrivileges} {
		if err := p.noteDenial(p.makesVMs(), step(ctx)); err != nil {
			return err
		}
	}
	for _, part := range p.parts {
		site := part.site
		if !part.strict {
			site = p.Known[part.pool.Key()]
			site.TagIDs, site.HostPlacements = part.site.TagIDs, nil
		}
		site.Aliases = p.Surroundings.aliases[part.pool.Key()]
		p.Sites[part.pool.Key()] = site
	}
	for _, doubt := range p.doubts {
		if !slices.Contains(p.Problems, doubt) {
			p.warn(doubt.Error())
		}
	}
	return nil
}

func (p *preflight) divide() {
	for _, pool := range p.Cluster.ZonePools() {
		slots := pool.Slots()
		newVMs := slices.DeleteFunc(slices.Clone(p.NewVMs), func(a NewVM) bool {
			return a.Name.Pool != pool.Name || !slices.Contains(slots, a.Name.Index)
		})
		if _, known := p.Known[pool.Key()]; len(slots) > 0 {
			p.parts = append(p.parts, &part{preflight: p, pool: pool, newVMs: newVMs, strict: !known || len(newVMs) > 0})
		}
	}
}

func (p *preflight) makesVMs() bool {
	return slices.ContainsFunc(p.parts, func(part *part) bool { return part.strict })
}

// oldestRelease is the first that the vSphere plugin supports.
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
	return &p.doubts
}

// field names the pool's own setting only where it has one, so that a shared mistake is reported once.
func (p *part) field(setting string) string { return p.Cluster.FieldOf(p.pool, setting) }

func (p *part) fail(setting, message, remedy string) {
	p.problems(p.strict).Add(p.field(setting), message, remedy)
}
