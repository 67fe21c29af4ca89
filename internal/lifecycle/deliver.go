package lifecycle

import (
	"context"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/kubeadm"
	"github.com/slipway/slipway/internal/bootstrap/payload"
	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// compress is a variable for the model test, whose guests open no payload.
var compress = payload.Compress

// deliver sends the guest its payload. It is the first step that changes the cluster, so it comes only after the checks on the guest.
func (b *boot) deliver(ctx context.Context) error {
	if err := b.resolveAddress(ctx); err != nil {
		return err
	}
	if err := b.send(ctx); err != nil {
		return wait.Final(err)
	}
	return b.notYet(ctx, "waiting for the guest to take its payload")
}

func (b *boot) nodeArchive(ctx context.Context) ([]byte, error) {
	token, err := b.bootstrapToken(ctx)
	if err != nil {
		return nil, err
	}
	request := payload.Request{Cluster: b.forNodes(), Identity: b.Identity, Init: b.runsInit, Node: kubeadm.Node{
		Name: b.name.String(), Pool: b.pool, Address: b.vm.Status.Address, IPv6: b.vm.Mark.Others[spec.IPv6Key],
		ProviderID: b.vm.ProviderID(), GuestID: b.vm.GuestID, Token: token, ClusterID: b.Identity.ID,
	}}
	if b.snapshot != nil {
		request.Snapshot = b.describeSnapshot(ctx)
	}
	request.Maintenance, err = b.maintenanceAgent()
	if err != nil {
		return nil, err
	}
	return request.Archive()
}

func (b *boot) balancerArchive(ctx context.Context) ([]byte, error) {
	agent, err := b.maintenanceAgent()
	if err != nil {
		return nil, err
	}
	return payload.Balancer{
		Cluster: b.Cluster, Name: b.name.String(), Address: b.vm.Status.Address, Backends: b.vm.Mark.Backends,
		Authority: b.Identity.Kubernetes.Certificate, Prove: apiAnswers(ctx, b.API), Maintenance: agent,
	}.Archive()
}

func (b *boot) send(ctx context.Context) error {
	if err := b.recordCredentials(); err != nil {
		return err
	}
	pack := b.nodeArchive
	if b.pool.Balancer {
		pack = b.balancerArchive
	}
	archive, err := pack(ctx)
	if err != nil {
		return err
	}
	archive, err = compress(archive)
	if err != nil {
		return err
	}
	var key []byte
	if b.sealed() {
		key = b.report.PublicKey
	}
	id, values, err := guest.Payload(archive, key)
	if err != nil {
		return err
	}
	b.sentPayload = id
	b.sentAt = time.Now()
	return b.ClusterVMs.Save(ctx, b.vm, values)
}

// wasSentPayload holds even after a killed update or a power cycle, since the address is first saved together with a payload.
func (b *boot) wasSentPayload() bool { return b.vm.Status.Address.IsValid() }

func (b *boot) bootstrapToken(ctx context.Context) (string, error) {
	if b.runsInit {
		return b.API.InitToken(b.name.String())
	}
	return b.prepareJoin(ctx)
}
