package vcenter

import "net/netip"

// Hypervisor runs the guests behind the VMs.
type Hypervisor interface {
	// Start boots a guest from its disk, which the first boot makes from the template.
	Start(Hardware, Guestinfo) (Guest, error)
	// Erase removes the disk of a guest that is not running.
	Erase(Hardware)
}

// Hardware is what a guest can see of its VM.
type Hardware struct {
	Name     string
	UUID     string
	MAC      string
	Template string
	// Adapters are in order. The first has MAC.
	Adapters []Adapter
}

// Adapter is a network card, and the name of the network that it is plugged into.
type Adapter struct{ MAC, Network string }

// Guest is one boot of a VM.
type Guest interface {
	// Kill pulls the plug, and returns once the guest has stopped.
	Kill()
	// Shutdown and Reboot ask the operating system, and return at once.
	Shutdown() error
	Reboot() error
	// Done is closed when the guest has stopped. Rebooting then tells whether it asked to start again.
	Done() <-chan struct{}
	Rebooting() bool
	// Report is what VMware Tools would say.
	Report() (Report, error)
}

// Report is a guest's own account of its network.
type Report struct {
	HostName  string
	Addresses []netip.Prefix
	Gateway   netip.Addr
}
