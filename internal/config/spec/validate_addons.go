package spec

import (
	"fmt"
	"maps"
	"slices"
)

// maxReleaseName is Helm's limit.
const maxReleaseName = 53

func (k *checker) addons(c Cluster) {
	owners, dangling := map[string]string{}, false
	var manifests Extent
	names := slices.Sorted(maps.Keys(c.Addons))
	for _, name := range names {
		addon, field := c.Addons[name], child("addons", name)
		if k.dnsLabel(field, name); len(name) > maxReleaseName {
			k.conflict(field, "is too long a name for a Helm release", "use at most 53 characters")
		}
		for i, other := range addon.After {
			if _, ok := c.Addons[other]; !ok {
				k.fail(k.entry(field+".after", i), quote(other)+" is not an add-on", "name a key of addons")
				dangling = true
			}
		}
		switch {
		case addon.Chart != nil && addon.Manifest != "":
			k.conflict(field, "has both chart and manifest", "make two add-ons of it, one after the other")
		case addon.Chart != nil:
			k.chart(field+".chart", *addon.Chart)
		case addon.Manifest == "" && k.sound(field):
			k.fail(field, "has neither chart nor manifest", "give one")
		case k.sound(field + ".manifest"):
			k.manifest(field+".manifest", addon, owners, &manifests)
		}
	}
	order := c.AddonOrder()
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(order, name) }); i >= 0 && !dangling && k.sound("addons") {
		k.conflict(child("addons", names[i])+".after", "leads to add-ons that wait for each other", "remove one of the entries that form the circle")
	}
}

// manifest adds to the extent of those before it, since one stack file can repeat a manifest in every add-on.
func (k *checker) manifest(field string, addon Addon, owners map[string]string, all *Extent) {
	extent, err := addon.measure()
	if err != nil {
		k.failWith(field, err)
		return
	}
	if *all = all.beside(extent); all.Repeated > maxRepeated {
		k.conflict("addons", fmt.Sprintf("has manifests whose aliases together add more than the limit of %d MiB", maxRepeated>>20), "use fewer aliases")
		return
	}
	objects, err := addon.parse()
	if err != nil {
		k.failWith(field, err)
	} else if len(objects) == 0 && addon.Manifest != "" {
		k.fail(field, "holds no object", "give the objects' text, indented under manifest: |")
	}
	for _, object := range objects {
		id := Identify(object)
		if owner, taken := owners[id]; taken {
			k.conflict(field, "repeats "+quote(id)+" of "+owner, "keep one")
		}
		owners[id] = field
	}
}
