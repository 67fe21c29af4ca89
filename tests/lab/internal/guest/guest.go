//go:build linux

package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/cgroup"
	"github.com/slipway/slipway/tests/lab/internal/network"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
	"github.com/slipway/slipway/tests/lab/internal/vmx"
)

// BootCommand is the subcommand of this program that must call Boot.
const BootCommand = "boot"

// What systemd takes as orders: SIGRTMIN+4 and SIGRTMIN+5.
const (
	signalPowerOff = syscall.Signal(38)
	signalReboot   = syscall.Signal(39)
)

// Guest is one boot of a VM.
type Guest struct {
	network.Cables
	process   *os.Process
	cgroup    cgroup.Group
	console   *os.File
	devices   []io.Closer
	done      chan struct{}
	rebooting bool
}

// attachChannel serves the guest's channel to its VM.
func (g *Guest) attachChannel(d disk, store vmx.Store) error {
	listener, err := net.Listen("unix", d.socket())
	if err != nil {
		return err
	}
	g.devices = append(g.devices, listener)
	go vmx.Serve(listener, store)
	return os.Chmod(d.socket(), 0o666) // in a VM, too, any user may read guestinfo
}

// launch starts Boot in new namespaces, and lets it go on once it has its group and its cards.
func (g *Guest) launch(spec bootSpec, segment *network.Network, cards []vcenter.Adapter) error {
	cmd := exec.Command("/proc/self/exe", BootCommand)
	cmd.Stdout, cmd.Stderr = g.console, g.console
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	g.process = cmd.Process
	g.cgroup = spec.Cgroup.Child(fmt.Sprintf("guest-%d", g.PID()))
	err = g.cgroup.Create()
	if err == nil {
		err = g.cgroup.Add(g.PID())
	}
	for i := 0; i < len(cards) && err == nil; i++ {
		err = segment.Plug(&g.Cables, g.PID(), cards[i].MAC, cards[i].Network)
	}
	if err == nil {
		err = json.NewEncoder(stdin).Encode(spec)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return err
	}
	go g.wait(cmd)
	return nil
}

func (g *Guest) wait(cmd *exec.Cmd) {
	// The kernel turns a reboot inside a PID namespace into the death of its first process by SIGHUP.
	var exit *exec.ExitError
	if errors.As(cmd.Wait(), &exit) {
		g.rebooting = exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGHUP
	}
	_ = g.Cut() // the namespace can outlive its processes for a while, and would go on answering ARP
	g.say("power off")
	g.release()
}

// release frees what the guest held, and marks it stopped.
func (g *Guest) release() {
	for _, device := range g.devices {
		_ = device.Close()
	}
	_ = g.console.Close()
	close(g.done)
	go func() {
		if err := g.cgroup.Remove(); err != nil {
			log.Printf("remove a guest's control group: %v", err)
		}
	}()
}

func (g *Guest) say(event string) {
	_, _ = fmt.Fprintf(g.console, "lab: %s %s\n", time.Now().Format(time.TimeOnly), event)
}

// PID is the guest's first process, as the lab numbers it.
func (g *Guest) PID() int { return g.process.Pid }

// Kill cuts the cable first, so that peers get no reset from dying sockets.
func (g *Guest) Kill() {
	if g.stopped() {
		return
	}
	_ = g.Cut() // both fail only if the guest has just stopped
	_ = g.process.Kill()
	for range 60 {
		select {
		case <-g.done:
			return
		case <-time.After(time.Second):
			g.cgroup.Thaw()
		}
	}
	log.Printf("guest %d does not die", g.PID())
}

// Shutdown asks systemd to power off.
func (g *Guest) Shutdown() error { return g.process.Signal(signalPowerOff) }

// Reboot asks systemd to reboot.
func (g *Guest) Reboot() error { return g.process.Signal(signalReboot) }

// Done is closed when the guest has stopped.
func (g *Guest) Done() <-chan struct{} { return g.done }

// Rebooting tells whether a stopped guest asked to start again.
func (g *Guest) Rebooting() bool { return g.stopped() && g.rebooting }

func (g *Guest) stopped() bool {
	select {
	case <-g.done:
		return true
	default:
		return false
	}
}
