// Package light stands in for workers by the hundred. A light guest is a goroutine that speaks the boot agent's
// protocol, and registers a Node with the real API server by the token that it was sent. It runs no pod.
package light

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/site"
	"github.com/slipway/slipway/tests/lab/internal/vcenter"
)

const (
	// Template is the one whose clones are light.
	Template = "light-kube-" + site.Kubernetes

	prefix = "guestinfo.slipway."
	// pollInterval is the agent's.
	pollInterval = time.Second
)

// Host runs the clones of Template, and leaves all other VMs to another hypervisor.
type Host struct{ vcenter.Hypervisor }

// Start implements vcenter.Hypervisor.
func (h Host) Start(hardware vcenter.Hardware, info vcenter.Guestinfo) (vcenter.Guest, error) {
	if hardware.Template != Template {
		return h.Hypervisor.Start(hardware, info)
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &guest{name: hardware.Name, info: info, done: ctx.Done(), stop: stop}
	go g.run(ctx)
	return g, nil
}

type guest struct {
	name string
	info vcenter.Guestinfo
	done <-chan struct{}
	stop context.CancelFunc
}

func (g *guest) Kill()                 { g.stop() }
func (g *guest) Shutdown() error       { g.stop(); return nil }
func (g *guest) Reboot() error         { return errors.New("a light guest cannot reboot") }
func (g *guest) Done() <-chan struct{} { return g.done }
func (g *guest) Rebooting() bool       { return false }

func (g *guest) Report() (vcenter.Report, error) { return vcenter.Report{HostName: g.name}, nil }

func (g *guest) run(ctx context.Context) {
	key, err := sharedKey()
	if err != nil {
		g.fail("boot", err)
		return
	}
	g.info.Set(prefix+"kubeadm", site.Kubernetes)
	g.info.Set(prefix+"key", base64.StdEncoding.EncodeToString(key.public))
	g.info.Set(prefix+"status", "boot waiting")
	for last := ""; pause(ctx, pollInterval); {
		id, sealed, _ := strings.Cut(g.info.Get(prefix+"payload"), " ")
		if id == "" || id == last {
			continue
		}
		last = id
		g.info.Set(prefix+"status", id+" running unpack")
		order, err := key.open(ctx, sealed)
		var node *kubelet
		if err == nil {
			node, err = join(ctx, order)
		}
		if err != nil {
			g.fail(id, err)
			continue
		}
		g.info.Set(prefix+"status", id+" done")
		node.heartbeat(ctx)
	}
}

func (g *guest) fail(id string, err error) {
	g.info.Set(prefix+"log", base64.StdEncoding.EncodeToString([]byte(err.Error())))
	g.info.Set(prefix+"status", id+" failed")
}

// pause reports whether the guest still runs.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
