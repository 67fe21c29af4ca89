package vcenter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vapi/library"
	"github.com/vmware/govmomi/vapi/rest"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// A mark has the name by which the spec knew each vSphere object. If the spec later names the same object in
// another way, the shape keeps the marks' name, for new machines too, so that nothing is replaced.

// identities has, by shape key, what identifies each object whatever it is called. An object that is not found has no entry.
type identities map[string]string

// hasDefault are the settings that name an object also when they are left out.
var hasDefault = []string{machine.DatacenterKey, machine.ClusterKey, machine.ResourcePoolKey, machine.FolderKey}

// nameSet is a set of names that machines were made with.
type nameSet struct {
	// marked is what their marks say, and written what the spec said last of the same objects.
	marked, written machine.ObjectNames
	// found is what written means today, and recorded what it meant to the last plan.
	found, recorded identities
}

// reconcileNames returns the names that the zone pool's shape is to have in place of the spec's.
func (p *zonePool) reconcileNames(ctx context.Context) (kept machine.ObjectNames, aliases []machine.Alias, err error) {
	today := machine.ObjectNamesOf(p.pool)
	earlier := p.earlierNameSets()
	var wanted identities
	if slices.ContainsFunc(earlier, func(l *nameSet) bool { return !maps.Equal(l.written, today) }) {
		wanted, err = p.identify(ctx, today)
		if err != nil {
			return nil, nil, err
		}
		for _, l := range earlier {
			l.found, err = p.identify(ctx, l.written)
			if err != nil {
				return nil, nil, err
			}
		}
	}
	kept = machine.ObjectNames{}
	for _, key := range slices.Sorted(maps.Keys(today)) {
		name := today[key]
		isMarked := func(name string) bool {
			return slices.ContainsFunc(earlier, func(l *nameSet) bool { return l.marked[key] == name })
		}
		if i := slices.IndexFunc(earlier, func(l *nameSet) bool { return l.means(key, name, wanted[key]) }); i >= 0 {
			name = earlier[i].marked[key]
			p.warnOfImageChange(earlier[i], key, today[key], wanted[key])
		} else if isMarked(name) && wanted[key] != "" {
			// The marks' name has passed to another object.
			name = wanted[key]
		}
		if name != today[key] {
			kept[key] = name
			aliases = append(aliases, machine.Alias{Key: key, Marked: name, Written: today[key]})
		}
		// The aliases of machines that are to be replaced are kept, in case the change is reverted.
		for _, alias := range p.Known[p.pool.Key()].Aliases {
			if alias.Key == key && alias.Marked != name && isMarked(alias.Marked) {
				aliases = append(aliases, alias)
			}
		}
	}
	return kept, aliases, nil
}

// earlierNameSets lists the last plan's names, and then any others that the zone pool's VMs have.
func (p *zonePool) earlierNameSets() (list []*nameSet) {
	add := func(shape machine.Shape) *nameSet {
		l := &nameSet{marked: machine.ObjectNamesOf(p.pool)}
		for key := range l.marked {
			l.marked[key] = shape[key]
		}
		if len(shape) == 0 || slices.ContainsFunc(list, func(other *nameSet) bool { return maps.Equal(other.marked, l.marked) }) {
			return nil
		}
		l.written = maps.Clone(l.marked)
		for _, alias := range p.Known[p.pool.Key()].Aliases {
			if marked, stated := l.marked[alias.Key]; stated && marked == alias.Marked {
				l.written[alias.Key] = alias.Written
			}
		}
		list = append(list, l)
		return l
	}
	if last := add(p.Shapes[p.pool.Key()]); last != nil {
		last.recorded = p.recorded()
	}
	for _, vmRef := range p.ownVMRefs() {
		add(vmRef.Mark.Shape)
	}
	return list
}

func (p *zonePool) ownVMRefs() []VMRef {
	slots := p.pool.Slots()
	return slices.DeleteFunc(slices.Clone(p.VMRefs), func(s VMRef) bool {
		return s.Mark.ClusterID != p.ID || s.Name.Pool != p.pool.Name || !slices.Contains(slots, s.Name.Index)
	})
}

// means tells whether the machines were made with the object that has this name and identity today.
func (l *nameSet) means(key, name, identity string) bool {
	written := l.written[key]
	switch {
	case written == name:
		return true
	case (written == "" || name == "") && !slices.Contains(hasDefault, key):
		return false
	case identity == "":
		// An object that is gone, as a template may be, can be compared only by its names.
		return l.found[key] == "" && (endsIn(name, written) || endsIn(written, name))
	}
	return identity == l.found[key] || identity == l.recorded[key] || l.recordedNoContent(key, identity)
}

func endsIn(long, short string) bool {
	return strings.HasSuffix(path.Clean("/"+long), path.Clean("/"+short))
}

// recordedNoContent tells whether this is the same image as in the plan in state, where that has no record of its content.
func (l *nameSet) recordedNoContent(key, identity string) bool {
	uuid, _, hasContent := strings.Cut(identity, " ")
	return hasContent && (key == machine.TemplateKey || key == machine.LibraryKey) && l.recorded[key] == uuid
}

func (p *zonePool) warnOfImageChange(l *nameSet, key, name, identity string) {
	if l.written[key] != name && identity != l.found[key] && l.recordedNoContent(key, identity) {
		p.warn(fmt.Sprintf("%s: is the image that the machines were made from as %q, so none is replaced; "+
			"if it has been updated since, name them in replace", p.field(key), l.written[key]))
	}
}

func imageIdentity(template machine.Template) string {
	return strings.TrimSpace(template.UUID + " " + template.Content)
}

// identitiesOf leaves the image to the caller.
func identitiesOf(site machine.Site, resourcePool *entity) identities {
	ids := identities{
		machine.DatacenterKey: resourcePool.above(datacenters).id(), machine.ClusterKey: resourcePool.above(computes).id(),
		machine.ResourcePoolKey: site.ResourcePoolID, machine.DatastoreKey: site.DatastoreID,
		machine.FolderKey: site.FolderID, machine.StoragePolicyKey: site.StoragePolicyID,
	}
	for i, id := range append([]string{site.NetworkID}, site.ExtraNetworkIDs...) {
		ids[machine.NetworkKey(i)] = id
	}
	return ids
}

// recorded returns the objects of the plan in state.
func (p *zonePool) recorded() identities {
	site := p.Known[p.pool.Key()]
	ids := identitiesOf(site, p.inventory.byID(site.ResourcePoolID))
	ids[machine.TemplateKey] = imageIdentity(site.Template)
	ids[machine.LibraryKey] = imageIdentity(site.Template)
	if site.FolderID == "" {
		ids[machine.FolderKey] = p.formerFolder(site)
	}
	return ids
}

// formerFolder is for a site that has only its folder's path. If that leads nowhere, the VMs tell what it has become.
func (p *zonePool) formerFolder(site machine.Site) string {
	own := p.ownVMRefs()
	if p.folder != nil && site.Folder == p.site.Folder {
		return p.folder.id()
	}
	if len(own) == 0 || len(p.inventory.matches(folders, p.datacenter, unescape.Replace(site.Folder))) > 0 {
		return ""
	}
	if vm := p.inventory.byID(own[0].ref.Value); vm != nil {
		return vm.parent.id()
	}
	return ""
}

// identify resolves a set of names to today's objects.
func (p *zonePool) identify(ctx context.Context, spelling machine.ObjectNames) (identities, error) {
	other := &zonePool{preflight: p.preflight, pool: spelling.ApplyTo(p.pool)}
	var image string
	identifyImage := func(ctx context.Context) (err error) {
		image, err = other.identifyImage(ctx)
		return err
	}
	for _, step := range []func(context.Context) error{other.locate, other.findPolicy, identifyImage} {
		err := p.noteDenial(false, step(ctx))
		if _, absent := errors.AsType[spec.Problem](err); err != nil && !absent && !rest.IsStatusError(err, http.StatusForbidden) {
			return nil, err
		}
	}
	ids := identitiesOf(other.site, other.resourcePool)
	ids[other.pool.Image.Setting()] = image
	return ids, nil
}

func (p *zonePool) identifyImage(ctx context.Context) (string, error) {
	switch source := p.pool.Image; {
	case source.VMDK != "":
		var file object.DatastorePath
		file.FromString(source.VMDK)
		return fmt.Sprintf("[%s] %s", file.Datastore, path.Clean("/"+file.Path)), nil
	case source.OVA != "" || p.datacenter == nil || !p.client.IsVC():
		return "", nil
	case source.Library != "":
		api, err := p.owner.connectREST(ctx, p.client)
		if err != nil {
			return "", err
		}
		item, err := findItem(ctx, library.NewManager(api), source.Library)
		return imageIdentity(machine.Template{UUID: item.ID, Content: item.ContentVersion}), err
	case source.Template == "":
		return "", nil
	}
	read, err := p.readImage(ctx)
	return imageIdentity(read.Template), err
}
