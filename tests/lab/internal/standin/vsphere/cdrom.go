package vsphere

import (
	"errors"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
)

func drives(devices object.VirtualDeviceList) object.VirtualDeviceList {
	return devices.SelectByType((*types.VirtualCdrom)(nil))
}

func readCDROMs(devices object.VirtualDeviceList) []cdrom {
	cdroms := []cdrom{}
	for _, drive := range drives(devices) {
		_, client := drive.GetVirtualDevice().Backing.(*types.VirtualCdromRemoteAtapiBackingInfo)
		cdroms = append(cdroms, cdrom{ClientDevice: client})
	}
	return cdroms
}

func (e *edit) setCDROMs(from, to []cdrom) error {
	if slices.Equal(from, to) {
		return nil
	}
	live := drives(e.devices)
	if len(live) < len(from) {
		return errors.New("a CD-ROM drive is no longer attached")
	}
	for i := len(to); i < len(from); i++ {
		e.remove(live[i])
	}
	for i, c := range to {
		if !c.ClientDevice {
			return errors.New("cdroms: a drive without an ISO must be a clientDevice")
		}
		if i < len(from) {
			live[i].GetVirtualDevice().Backing = &types.VirtualCdromRemoteAtapiBackingInfo{}
			e.modify(live[i])
			continue
		}
		controller, err := e.devices.FindIDEController("")
		if err != nil {
			return err
		}
		drive, err := e.devices.CreateCdrom(controller)
		if err != nil {
			return err
		}
		drive.Backing = &types.VirtualCdromRemoteAtapiBackingInfo{}
		e.add(drive)
	}
	return nil
}
