package machine

// Site is a pool's placement, network and template, resolved to what the vSphere plugin takes.
type Site struct {
	ResourcePoolID string `json:"resourcePoolId"`
	DatastoreID    string `json:"datastoreId"`
	NetworkID      string `json:"networkId"`
	// Folder is a path from the datacenter's top VM folder.
	Folder   string   `json:"folder,omitempty"`
	Template Template `json:"template"`
}

// Template holds what a clone must repeat, because the plugin would put its own defaults in their place.
type Template struct {
	UUID            string `json:"uuid"`
	GuestID         string `json:"guestId"`
	Firmware        string `json:"firmware"`
	SecureBoot      bool   `json:"secureBoot,omitempty"`
	SCSIType        string `json:"scsiType"`
	SCSIControllers int    `json:"scsiControllers"`
	AdapterType     string `json:"adapterType"`
	// NeedsCDROM is set when the template's vApp properties can travel only on an ISO.
	NeedsCDROM bool   `json:"needsCdrom,omitempty"`
	Disks      []Disk `json:"disks"`
}

// Disk is one of a template's disks.
type Disk struct {
	GiB   int  `json:"gib"`
	Thin  bool `json:"thin,omitempty"`
	Eager bool `json:"eager,omitempty"`
}
