package vsphere

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

const notModelled = "is not modelled by the stand-in vSphere plugin"

// schema describes the inputs of a resource or of one of its blocks.
type schema map[resource.PropertyKey]field

type field struct {
	// absent is the value meant by leaving the input out. It also gives the input's type.
	absent resource.PropertyValue
	// recorded defaults are written into the inputs. A refresh then overwrites them, as it does the caller's own.
	recorded bool
	required bool
	// computed inputs keep whatever vSphere has when they are left out.
	computed bool
	reboots  bool
	// createOnly inputs are not modelled in an update.
	createOnly bool
	// problem says what is wrong with a known value of the right type, if anything.
	problem func(resource.PropertyValue) string
	// block describes an object, or each element of a list.
	block schema
}

var (
	emptyText   = resource.NewProperty("")
	zero        = resource.NewProperty(0.0)
	off         = resource.NewProperty(false)
	on          = resource.NewProperty(true)
	emptyList   = resource.NewProperty([]resource.PropertyValue{})
	emptyObject = resource.NewProperty(resource.PropertyMap{})
)

var machineSchema = schema{
	"name":           {absent: emptyText, required: true, problem: length(1, 80)},
	"folder":         {absent: emptyText},
	"resourcePoolId": {absent: emptyText, required: true},
	"datastoreId":    {absent: emptyText, required: true},
	"annotation":     {absent: emptyText, computed: true},

	"hostSystemId":                 {absent: emptyText, computed: true, createOnly: true},
	"storagePolicyId":              {absent: emptyText, computed: true, createOnly: true},
	"tags":                         {absent: emptyList, createOnly: true},
	"pciDeviceIds":                 {absent: emptyList, createOnly: true},
	"memoryReservation":            {absent: zero},
	"memoryReservationLockedToMax": {absent: off},

	"numCpus":              {absent: resource.NewProperty(1.0), recorded: true},
	"numCoresPerSocket":    {absent: resource.NewProperty(1.0), recorded: true, reboots: true},
	"memory":               {absent: resource.NewProperty(1024.0), recorded: true},
	"cpuHotAddEnabled":     {absent: off, reboots: true},
	"cpuHotRemoveEnabled":  {absent: off, reboots: true},
	"memoryHotAddEnabled":  {absent: off, reboots: true},
	"nestedHvEnabled":      {absent: off, reboots: true},
	"guestId":              {absent: emptyText, computed: true, reboots: true},
	"firmware":             {absent: resource.NewProperty("bios"), recorded: true, reboots: true, problem: oneOf("bios", "efi")},
	"efiSecureBootEnabled": {absent: off, reboots: true},
	"enableDiskUuid":       {absent: off, reboots: true},
	"enableLogging":        {absent: off, reboots: true},
	"scsiType": {
		absent: resource.NewProperty("pvscsi"), recorded: true, problem: oneOf("pvscsi", "lsilogic", "lsilogic-sas"),
	},
	"scsiControllerCount": {absent: resource.NewProperty(1.0), recorded: true, problem: between(0, 4)},

	"extraConfig":               {absent: emptyObject},
	"extraConfigRebootRequired": {absent: on, recorded: true},
	"waitForGuestNetTimeout":    {absent: resource.NewProperty(5.0), recorded: true, problem: noWait},
	"waitForGuestIpTimeout":     {absent: zero, problem: noWait},

	"clone": {absent: emptyObject, block: schema{
		"linkedClone":  {absent: off},
		"templateUuid": {absent: emptyText, required: true},
		"timeout":      {absent: resource.NewProperty(30.0), recorded: true, problem: atLeast(10)},
	}},
	"disks": {absent: emptyList, block: schema{
		"label":           {absent: emptyText, required: true, problem: notOrphan},
		"size":            {absent: zero, problem: atLeast(1)},
		"unitNumber":      {absent: zero, problem: atLeast(0)},
		"thinProvisioned": {absent: on, recorded: true},
		"eagerlyScrub":    {absent: off},
		"attach":          {absent: off},
		"path":            {absent: emptyText, problem: diskFile},
		"datastoreId":     {absent: emptyText},
		"storagePolicyId": {absent: emptyText},
	}},
	"networkInterfaces": {absent: emptyList, block: schema{
		"networkId":    {absent: emptyText, required: true, problem: length(1, 80)},
		"ovfMapping":   {absent: emptyText},
		"useStaticMac": {absent: off},
		"macAddress":   {absent: emptyText, computed: true},
		"adapterType": {
			absent: resource.NewProperty("vmxnet3"), recorded: true, problem: oneOf("vmxnet3", "e1000", "e1000e"),
		},
	}},
	"cdroms": {absent: emptyList, block: schema{
		"clientDevice": {absent: off},
	}},
}

// check adds the recorded defaults to inputs and lists what is wrong with them.
func (s schema) check(prefix string, inputs resource.PropertyMap) []*pulumirpc.CheckFailure {
	var failures []*pulumirpc.CheckFailure
	fail := func(name resource.PropertyKey, reason string) {
		failures = append(failures, &pulumirpc.CheckFailure{Property: prefix + string(name), Reason: reason})
	}
	for name, f := range s {
		switch _, given := inputs[name]; {
		case given:
		case f.required:
			fail(name, "is required")
		case f.recorded:
			inputs[name] = f.absent
		}
	}
	for _, name := range inputs.StableKeys() {
		value := inputs[name]
		switch f, modelled := s[name]; {
		case strings.HasPrefix(string(name), "__"):
			// Bookkeeping of the official plugin, in a state that it wrote.
		case !modelled:
			fail(name, notModelled)
		case value.IsComputed():
		case value.TypeString() != f.absent.TypeString():
			fail(name, "must be of type "+f.absent.TypeString())
		case f.problem != nil && f.problem(value) != "":
			fail(name, f.problem(value))
		case f.block != nil && value.IsObject():
			failures = append(failures, f.block.check(fmt.Sprintf("%s%s.", prefix, name), value.ObjectValue())...)
		case f.block != nil:
			for i, element := range value.ArrayValue() {
				if element.IsObject() {
					path := fmt.Sprintf("%s%s[%d].", prefix, name, i)
					failures = append(failures, f.block.check(path, element.ObjectValue())...)
				}
			}
		}
	}
	return failures
}

func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

func oneOf(choices ...string) func(resource.PropertyValue) string {
	return func(v resource.PropertyValue) string {
		return unless(slices.Contains(choices, v.StringValue()), fmt.Sprintf("is %q, not one of %q", v.StringValue(), choices))
	}
}

func length(least, most int) func(resource.PropertyValue) string {
	return func(v resource.PropertyValue) string {
		n := len(v.StringValue())
		return unless(least <= n && n <= most, fmt.Sprintf("must be %d to %d bytes long", least, most))
	}
}

func between(least, most float64) func(resource.PropertyValue) string {
	return func(v resource.PropertyValue) string {
		return unless(least <= v.NumberValue() && v.NumberValue() <= most, fmt.Sprintf("must be from %v to %v", least, most))
	}
}

func atLeast(least float64) func(resource.PropertyValue) string {
	return func(v resource.PropertyValue) string {
		return unless(least <= v.NumberValue(), fmt.Sprintf("must be at least %v", least))
	}
}

func noWait(v resource.PropertyValue) string {
	return unless(v.NumberValue() < 1, "must be 0: waiting for the guest "+notModelled)
}

func notOrphan(v resource.PropertyValue) string {
	return unless(!strings.HasPrefix(v.StringValue(), orphanPrefix), "must not start with "+orphanPrefix)
}

func diskFile(v resource.PropertyValue) string {
	return unless(v.StringValue() == "" || strings.HasSuffix(v.StringValue(), ".vmdk"), "must end in .vmdk")
}
