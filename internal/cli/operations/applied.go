package operations

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/clients/etcd"
	"github.com/slipway/slipway/internal/clients/kube"
	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/planner"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
)

// These are for errors.Is. With each of them nothing was changed.
var (
	// ErrLocked says that another run holds the stack's lock.
	ErrLocked = automation.ErrLocked
	// ErrSuperseded says that another update has run since the Applied was read. Read it again.
	ErrSuperseded = wire.ErrSuperseded
	// ErrUnfinished says that an update which was no repair is under way, or has failed.
	ErrUnfinished = errors.New("the last update has not finished")
	// ErrNoRecord says that no update has recorded its settings yet.
	ErrNoRecord = errors.New("the stack's state does not hold the settings last applied")
)

// Applied is what one read of a stack's state says of its cluster. It holds secrets.
type Applied struct {
	// Spec has the settings last applied, with their defaults and the slots of Plan, which is the last plan.
	Spec spec.Cluster
	Plan planner.Plan
	// Digest changes with each update that changes a setting or a machine, a repair too. Once that has finished,
	// kube.Client.AppliedDigest gives the same.
	Digest string
	// Unfinished says that this update is under way, has failed or was killed. ByRepair says that it was a Repair,
	// which the next one finishes.
	Unfinished, ByRepair bool
	// OwnProgram says that the stack has a program of its own, or added pools. It can be backed up, and not repaired.
	OwnProgram bool
	Identity   pki.Identity
	Record     state.Record

	settings kit.Settings
	// endpoint is the way to a control plane that is Slipway's, unless noEndpoint says why there is none yet.
	endpoint   spec.Endpoint
	noEndpoint error
}

// LastApplied reads the state once, and no file of the stack's. It fails with ErrNoRecord until an update has made the record.
func (s *Stack) LastApplied(ctx context.Context) (*Applied, error) {
	exported, err := s.engine.ExportWithoutFile(ctx)
	if err != nil {
		return nil, err
	}
	return appliedIn(exported)
}

func appliedIn(exported []byte) (*Applied, error) {
	records, err := state.Read(exported)
	if err != nil {
		return nil, err
	}
	record, err := mainRecord(records)
	if err != nil {
		return nil, err
	}
	if record.Applied == nil {
		return nil, fmt.Errorf("%w; run `slipway up` once, which records them", ErrNoRecord)
	}
	a := &Applied{
		Spec: record.Settings(), Plan: record.Plan, Record: record,
		Digest: record.Update.Digest, Unfinished: record.Update.Unfinished(), ByRepair: record.Update.IsRepair(),
	}
	a.Identity, err = pki.DecodeIdentity(record.Identity.Identity)
	if err != nil {
		return nil, err
	}
	cluster, noEndpoint := state.Find(exported, record.Name())
	a.endpoint, a.noEndpoint = cluster.Endpoint, noEndpoint
	a.settings = kit.Settings{OwnProgram: true}
	if text := record.Applied.Applied.Settings; text != "" {
		a.settings, err = kit.DecodeSettings(text)
		if err != nil {
			return nil, err
		}
	}
	a.OwnProgram = a.settings.OwnProgram || len(records) > 1
	if !a.OwnProgram {
		a.Spec, err = loadRecorded(a.settings)
	}
	a.Spec = a.Spec.WithSlots(a.Plan.Slots())
	return a, err
}

// mainRecord leaves out the pools that a program has added to its cluster.
func mainRecord(records state.Records) (state.Record, error) {
	var own state.Records
	for _, record := range records {
		if record.Config.External == nil || len(records) == 1 {
			own = append(own, record)
		}
	}
	switch {
	case len(records) == 0:
		return state.Record{}, state.ErrNoCluster
	case len(own) != 1:
		return state.Record{}, errors.New("the stack holds several clusters, so only its own program can look after them; use `slipway up`")
	}
	return own[0], nil
}

func loadRecorded(settings kit.Settings) (spec.Cluster, error) {
	config, err := settings.Texts()
	if err != nil {
		return spec.Cluster{}, err
	}
	cluster, err := spec.Load([]byte(config[kit.ClusterKey]))
	if err != nil {
		return cluster, fmt.Errorf("this release of Slipway refuses the settings last applied; "+
			"use the release that applied them, or run `slipway up` with this one:\n%w", err)
	}
	return cluster, nil
}

// CheckRepairable says why Repair would be refused, with a remedy.
func (a *Applied) CheckRepairable() error {
	switch {
	case a.OwnProgram:
		return errors.New("the stack was made by a program of your own, which its state cannot stand in for; in that program's " +
			"directory, `slipway up` rebuilds what is gone and `slipway replace NODE` replaces a node, and both apply pending changes too")
	case a.Unfinished && !a.ByRepair:
		return fmt.Errorf("%w, and a repair would carry it on. If it is under way, wait for it. If it has failed, "+
			"fix the cause or take the change back, and run `slipway up`, which also rebuilds what is gone", ErrUnfinished)
	}
	return nil
}

// VCenter returns a client, which the caller closes. It runs no Pulumi. The cluster's VMs are ClusterVMs(Spec.Name, Identity.ID).
func (a *Applied) VCenter() (*vcenter.Client, error) {
	config, err := a.withServer().Texts()
	if err != nil {
		return nil, err
	}
	account, err := accountFor(config, a.Record)
	if err != nil {
		return nil, err
	}
	return vcenter.New(account, false), nil
}

// Kube returns new clients, whose certificates last a week. It runs no Pulumi. etcd's is nil for an external control plane.
func (a *Applied) Kube() (*kube.Client, *etcd.Client, error) {
	if external := a.Record.Config.External; external != nil {
		parsed, err := kube.ParseExternal(external.Kubeconfig)
		if err != nil {
			return nil, nil, err
		}
		api, err := parsed.Client(a.Identity.ID)
		return api, nil, err
	}
	if a.noEndpoint != nil {
		return nil, nil, a.noEndpoint
	}
	api, err := kube.New(a.endpoint, a.Identity)
	if err != nil {
		return nil, nil, err
	}
	members, err := etcd.New(api, a.Identity.Etcd)
	return api, members, err
}

// withServer adds to the settings what the last update took from its environment, but for the credentials.
// This process may have no such variables, or those of another stack's vCenter.
func (a *Applied) withServer() kit.Settings {
	settings, stored := a.settings, a.Record.Config.VCenter
	settings.Config = map[string]json.RawMessage{}
	for key, text := range map[string]string{spec.ServerField: stored.Server, spec.InsecureField: strconv.FormatBool(stored.Insecure)} {
		// A text always has JSON.
		settings.Config[key], _ = json.Marshal(text)
	}
	maps.Copy(settings.Config, a.settings.Config)
	return settings
}

// WithApplied gives work the same stack with the settings last applied in the place of its file, as for StoreBackup and
// Defragment. It takes no lock itself. An operation that does fails at once with ErrLocked, and `slipway up` waits for it.
func (s *Stack) WithApplied(ctx context.Context, applied *Applied, work func(*Stack) error) error {
	return s.engine.WithRecord(ctx, applied.withServer(), func(private *automation.Stack) error { return work(&Stack{private}) })
}

// ReleaseDeadLock releases the stack's lock if a repair on this machine has left it, and is proved to have ended.
// Call it at a start and after a repair was killed, since no other may be due that would do so.
func (s *Stack) ReleaseDeadLock(ctx context.Context) error { return s.engine.ReleaseDeadLock(ctx) }
