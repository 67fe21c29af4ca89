package vsphere

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"google.golang.org/protobuf/types/known/structpb"
)

// machine is a VM's state, or what is planned for it.
type machine struct {
	Name           string `json:"name"`
	Folder         string `json:"folder"`
	ResourcePoolID string `json:"resourcePoolId"`
	DatastoreID    string `json:"datastoreId"`
	Annotation     string `json:"annotation"`

	HostID            string   `json:"hostSystemId"`
	StoragePolicyID   string   `json:"storagePolicyId"`
	Tags              []string `json:"tags"`
	PCIDevices        []string `json:"pciDeviceIds"`
	MemoryReservation int64    `json:"memoryReservation"`
	MemoryLocked      bool     `json:"memoryReservationLockedToMax"`

	NumCPUs             int32  `json:"numCpus"`
	NumCoresPerSocket   int32  `json:"numCoresPerSocket"`
	Memory              int32  `json:"memory"`
	CPUHotAdd           bool   `json:"cpuHotAddEnabled"`
	CPUHotRemove        bool   `json:"cpuHotRemoveEnabled"`
	MemoryHotAdd        bool   `json:"memoryHotAddEnabled"`
	NestedHV            bool   `json:"nestedHvEnabled"`
	GuestID             string `json:"guestId"`
	Firmware            string `json:"firmware"`
	SecureBoot          bool   `json:"efiSecureBootEnabled"`
	EnableDiskUUID      bool   `json:"enableDiskUuid"`
	EnableLogging       bool   `json:"enableLogging"`
	SCSIType            string `json:"scsiType"`
	SCSIControllerCount int32  `json:"scsiControllerCount"`

	ExtraConfig               map[string]string `json:"extraConfig"`
	ExtraConfigRebootRequired bool              `json:"extraConfigRebootRequired"`
	WaitForGuestNetTimeout    int               `json:"waitForGuestNetTimeout"`
	WaitForGuestIPTimeout     int               `json:"waitForGuestIpTimeout"`

	Clone  *clone  `json:"clone,omitempty"`
	Disks  []disk  `json:"disks"`
	NICs   []nic   `json:"networkInterfaces"`
	CDROMs []cdrom `json:"cdroms"`

	UUID           string   `json:"uuid"`
	MOID           string   `json:"moid"`
	VAppTransports []string `json:"vappTransports,omitempty"`
}

type clone struct {
	TemplateUUID string `json:"templateUuid"`
	Timeout      int    `json:"timeout"`
	Linked       bool   `json:"linkedClone"`
}

type disk struct {
	Label        string `json:"label"`
	Size         int64  `json:"size"`
	UnitNumber   int32  `json:"unitNumber"`
	Thin         bool   `json:"thinProvisioned"`
	EagerlyScrub bool   `json:"eagerlyScrub"`
	diskSource

	UUID         string `json:"uuid"`
	KeepOnRemove bool   `json:"keepOnRemove"`
}

// diskSource is kept as it was given.
type diskSource struct {
	Attach          bool   `json:"attach"`
	Path            string `json:"path"`
	DatastoreID     string `json:"datastoreId"`
	StoragePolicyID string `json:"storagePolicyId"`
}

type nic struct {
	NetworkID   string `json:"networkId"`
	AdapterType string `json:"adapterType"`
	StaticMAC   bool   `json:"useStaticMac"`
	MACAddress  string `json:"macAddress"`
	// OVFMapping is kept as it was given.
	OVFMapping string `json:"ovfMapping"`
}

type cdrom struct {
	ClientDevice bool `json:"clientDevice"`
}

var wire = plugin.MarshalOptions{KeepUnknowns: true, SkipNulls: true}

func unmarshal(s *structpb.Struct) (resource.PropertyMap, error) {
	return plugin.UnmarshalProperties(s, wire)
}

func marshal(properties resource.PropertyMap) (*structpb.Struct, error) {
	return plugin.MarshalProperties(properties, wire)
}

// decode reads what is unknown as zero, and so does the official plugin when it plans.
func decode(properties resource.PropertyMap) (machine, error) {
	var m machine
	known, err := plugin.MarshalProperties(properties, plugin.MarshalOptions{})
	if err != nil {
		return m, err
	}
	raw, err := known.MarshalJSON()
	if err != nil {
		return m, err
	}
	err = json.Unmarshal(raw, &m)
	return m, err
}

func unmarshalMachine(s *structpb.Struct) (machine, error) {
	properties, err := unmarshal(s)
	if err != nil {
		return machine{}, err
	}
	return decode(properties)
}

func (m machine) marshal() (*structpb.Struct, error) {
	raw, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	s := &structpb.Struct{}
	return s, s.UnmarshalJSON(raw)
}

func (m machine) properties() (resource.PropertyMap, error) {
	s, err := m.marshal()
	if err != nil {
		return nil, err
	}
	return unmarshal(s)
}
