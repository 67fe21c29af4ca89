package vsphere

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"
)

// change is the step from a VM's state to what its inputs ask for.
type change struct {
	from, to machine
	// planned is to, with its unknown values intact.
	planned resource.PropertyMap
	// changed holds the names of the inputs that differ.
	changed map[string]bool
}

func (p *Provider) planChange(olds, news *structpb.Struct, ignored []string) (change, error) {
	c := change{changed: map[string]bool{}}
	state, err := unmarshal(olds)
	if err != nil {
		return c, err
	}
	inputs, err := unmarshal(news)
	if err != nil {
		return c, err
	}
	normalise(inputs)
	c.planned = machineSchema.merge(state, inputs)
	if !inputs.HasValue("clone") {
		delete(c.planned, "clone")
	} else if !p.vcenter.client.IsVC() {
		return c, errors.New("cloning needs vCenter, and this server is an ESXi host")
	}
	c.from, err = decode(state)
	if err != nil {
		return c, err
	}

	// Ignoring a change does not excuse it from validation.
	asked, err := decode(c.planned)
	if err != nil {
		return c, err
	}
	if err := validate(c.from, asked); err != nil {
		return c, err
	}
	for _, text := range ignored {
		// The engine applies wildcards to the inputs, but the plugin compares paths literally. So "*" does not hide
		// drift in anything that is missing from the inputs.
		if p, err := resource.ParsePropertyPath(text); err == nil && !strings.Contains(text, "*") {
			p.Reset(state, c.planned)
		}
	}

	for name := range machineSchema {
		if c.planned[name].ContainsUnknowns() || !c.planned[name].DeepEquals(state[name]) {
			c.changed[string(name)] = true
		}
	}
	c.to, err = decode(c.planned)
	return c, err
}

// normalise gives inputs the form in which they are read back.
func normalise(inputs resource.PropertyMap) {
	if folder := inputs["folder"]; folder.IsString() {
		inputs["folder"] = resource.NewProperty(path.Clean("/" + folder.StringValue())[1:])
	}
	if disks := inputs["disks"]; disks.IsArray() {
		unit := func(disk resource.PropertyValue) float64 {
			if n := member(disk, "unitNumber"); n.IsNumber() {
				return n.NumberValue()
			}
			return 0
		}
		slices.SortStableFunc(disks.ArrayValue(), func(a, b resource.PropertyValue) int {
			return cmp.Compare(unit(a), unit(b))
		})
	}
}

// merge returns the state that inputs ask for. Outputs, and computed inputs that are left out, keep their values.
func (s schema) merge(state, inputs resource.PropertyMap) resource.PropertyMap {
	merged := resource.PropertyMap{}
	maps.Copy(merged, state)
	for name, f := range s {
		value, given := inputs[name]
		switch {
		case f.computed && state.HasValue(name) && (!given || value.DeepEquals(f.absent)):
		case !given && f.absent.IsObject():
			// Not the shared f.absent, which ignoring a key would write to.
			merged[name] = resource.NewProperty(resource.PropertyMap{})
		case !given:
			merged[name] = f.absent
		case f.block != nil && value.IsObject():
			merged[name] = resource.NewProperty(f.block.merge(nil, value.ObjectValue()))
		case f.block != nil && value.IsArray():
			elements := slices.Clone(value.ArrayValue())
			for i, element := range elements {
				if element.IsObject() {
					elements[i] = resource.NewProperty(f.block.merge(counterpart(state[name], i, element), element.ObjectValue()))
				}
			}
			merged[name] = resource.NewProperty(elements)
		default:
			merged[name] = value
		}
	}
	return merged
}

// counterpart finds a device in the state: a disk by its label, any other by its position.
func counterpart(list resource.PropertyValue, position int, device resource.PropertyValue) resource.PropertyMap {
	if !list.IsArray() {
		return nil
	}
	label := member(device, "label")
	for i, old := range list.ArrayValue() {
		if label.IsNull() && i == position || !label.IsNull() && label.DeepEquals(member(old, "label")) {
			return old.ObjectValue()
		}
	}
	return nil
}

func member(object resource.PropertyValue, name resource.PropertyKey) resource.PropertyValue {
	if !object.IsObject() {
		return resource.NewNullProperty()
	}
	return object.ObjectValue()[name]
}

// validate holds the rules that span several inputs, or an input and the state.
func validate(from, to machine) error {
	if len(to.NICs) == 0 {
		return errors.New("networkInterfaces: at least one is required")
	}
	labels, units := map[string]bool{}, map[int32]bool{}
	for _, d := range to.Disks {
		old, _ := diskByUUID(from.Disks, d.UUID)
		var problem string
		switch {
		case labels[d.Label]:
			problem = "the label is used twice"
		case units[d.UnitNumber]:
			problem = fmt.Sprintf("unitNumber %d is used twice", d.UnitNumber)
		case d.UnitNumber >= to.SCSIControllerCount*disksPerController:
			problem = fmt.Sprintf("unitNumber %d needs a higher scsiControllerCount", d.UnitNumber)
		case d.Attach && (d.DatastoreID == "" || d.Size > 0 || d.EagerlyScrub):
			problem = "attach needs datastoreId, and excludes size and eagerlyScrub"
		case !d.Attach && (d.Path != "" || d.DatastoreID != ""):
			problem = "a place for a new disk " + notModelled
		case !d.Attach && d.Size < 1:
			problem = "size is required"
		case d.Size < old.Size:
			problem = fmt.Sprintf("cannot shrink from %d to %d GiB", old.Size, d.Size)
		case d.Thin && d.EagerlyScrub:
			problem = "thinProvisioned and eagerlyScrub exclude each other"
		}
		if problem != "" {
			return fmt.Errorf("disk %q: %s", d.Label, problem)
		}
		labels[d.Label], units[d.UnitNumber] = true, true
	}
	if !units[0] {
		return errors.New("disks: one must have unitNumber 0")
	}
	return checkTransport(from.VAppTransports, to.CDROMs)
}

func checkTransport(transports []string, cdroms []cdrom) error {
	if slices.Equal(transports, []string{"iso"}) && !slices.Contains(cdroms, cdrom{ClientDevice: true}) {
		return errors.New("cdroms: vApp properties reach this VM only by ISO, so a clientDevice is required")
	}
	return nil
}

// refreshInputs gives each input the value that the state now has. It adds none, so a list never grows, and its
// elements are matched by position alone. The folder keeps the caller's spelling, even after a move.
func refreshInputs(inputs, state resource.PropertyMap) resource.PropertyMap {
	refreshed := overwrite(resource.NewProperty(inputs), resource.NewProperty(state)).ObjectValue()
	if folder, given := inputs["folder"]; given {
		refreshed["folder"] = folder
	}
	return refreshed
}

func overwrite(input, state resource.PropertyValue) resource.PropertyValue {
	switch {
	case input.IsObject() && state.IsObject():
		object := resource.PropertyMap{}
		for name, value := range input.ObjectValue() {
			if now, exists := state.ObjectValue()[name]; exists {
				object[name] = overwrite(value, now)
			}
		}
		return resource.NewProperty(object)
	case input.IsArray() && state.IsArray():
		list := make([]resource.PropertyValue, min(len(input.ArrayValue()), len(state.ArrayValue())))
		for i := range list {
			list[i] = overwrite(input.ArrayValue()[i], state.ArrayValue()[i])
		}
		return resource.NewProperty(list)
	}
	return state
}
