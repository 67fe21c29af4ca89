package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/override"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/provider/wire"
	"github.com/slipway/slipway/stacks"
)

// RecoverRequest says where a lost stack's keys come from: Backup with IdentityFile, or else Kubeconfig.
type RecoverRequest struct {
	// Backup is the path or URL of one, or of a directory or bucket, of which the newest is taken.
	Backup, IdentityFile string
	// Kubeconfig is the path of an administrator's.
	Kubeconfig string
	// Stack defaults to the backup's, or is chosen as Open does. Cluster chooses among several.
	Stack, Cluster string
	// SecretsProvider encrypts a stack that has to be made, or a file that can no longer be decrypted.
	SecretsProvider string
	// These are as in a Request.
	SetAside     []string
	NoPolicies   bool
	PolicyConfig string
	Parallel     int
}

// Recovery makes a stack the owner of a cluster again. Each of its steps can be killed, and the whole repeated.
type Recovery struct {
	*Stack
	// Notes say what has been done to the project's files and the backend so far.
	Notes []string

	request RecoverRequest
	// kit has only the cluster's name and keys if those come from a kubeconfig. backup is then empty.
	kit      kit.Kit
	backup   string
	manifest archive.Manifest
}

// PrepareRecovery gets the cluster's keys, and gives the stack a file and a place in the backend. It changes no VM.
func PrepareRecovery(ctx context.Context, request RecoverRequest, options Options) (*Recovery, error) {
	if request.SecretsProvider != "" {
		if err := automation.CheckSecretsProvider(request.SecretsProvider); err != nil {
			return nil, fmt.Errorf("--secrets-provider: %w", err)
		}
	}
	project, err := automation.FindProject(options.StackDir)
	if err != nil {
		return nil, err
	}
	r := &Recovery{request: request}
	prepare := r.fromBackup
	if request.Kubeconfig != "" {
		prepare = r.fromKubeconfig
	}
	if err := prepare(ctx, project); err != nil {
		return nil, err
	}
	if options.Progress != nil {
		r.engine.Report = options.Progress
	}
	return r, nil
}

func (r *Recovery) restoreStack(ctx context.Context, lost *automation.Lost) error {
	engine, notes, err := lost.Restore(ctx, r.kit.Settings, r.request.SecretsProvider)
	r.Stack, r.Notes = &Stack{engine}, append(r.Notes, notes...)
	return err
}

// checkHolds refuses a stack that has any cluster but the kit's and its siblings.
func checkHolds(stack string, records state.Records, k kit.Kit) error {
	for _, record := range records {
		isOwn := record.Name() == k.Cluster && cmp.Or(record.Identity.ClusterID, k.Identity.ID) == k.Identity.ID
		if !isOwn && !slices.Contains(k.Siblings, record.Name()) {
			return fmt.Errorf("the stack %s holds another cluster, named %s and with other keys; "+
				"recover under another name with --stack, or in another backend", stack, record.Name())
		}
	}
	return nil
}

// RecoveryPlan is what a recovery would do.
type RecoveryPlan struct {
	Plan
	// Backup is where the keys come from, and Taken when it was. They are empty with a kubeconfig.
	Backup string    `json:"backup,omitempty"`
	Taken  time.Time `json:"taken,omitzero"`
	// RestoresData says that etcd goes back to the backup.
	RestoresData bool `json:"restoresData"`

	cluster  string
	override override.Override
}

// Text is the plan for a terminal or a log.
func (p RecoveryPlan) Text() string {
	taken := p.Taken.UTC().Format("2006-01-02 15:04:05 MST")
	lines := []string{"The keys of " + p.cluster + " come from its control plane."}
	if p.Backup != "" {
		lines = []string{fmt.Sprintf("The keys of %s come from %s, of %s.", p.cluster, printable(p.Backup), taken)}
	}
	switch {
	case p.RestoresData:
		lines = append(lines, "No control plane is left, so etcd is restored from the backup. All that was written after "+taken+" is lost.")
	case slices.ContainsFunc(p.forecasts(), func(f Forecast) bool { return f.Cluster == p.cluster && f.ResumesRestore }):
		lines = append(lines, "An earlier run has restored etcd from a backup. This one finishes its work.")
	default:
		lines = append(lines, "The control plane is there, so no data is restored.")
	}
	lines = append(lines, "The state takes in the machines that stay. An add-on that the cluster has is installed again over itself.")
	lines = append(lines, "The old state is fenced: from now on, every other copy of it is refused an update or a destroy.")
	return p.Plan.Text() + "\n" + strings.Join(lines, "\n") + "\n"
}

// Plan previews the recovery.
func (r *Recovery) Plan(ctx context.Context) (RecoveryPlan, error) {
	left, err := r.lookAtControlPlane(ctx)
	if err != nil {
		return RecoveryPlan{}, err
	}
	if err := left.checkRuns(r.backup != ""); err != nil {
		return RecoveryPlan{}, err
	}
	identity, err := r.kit.Identity.Encode()
	if err != nil {
		return RecoveryPlan{}, err
	}
	asked := override.Override{
		Cluster:  r.kit.Cluster,
		Takeover: &override.Takeover{Identity: identity, Generation: r.kit.Generation, PodNetwork: r.kit.PodNetwork},
	}
	// It does nothing while a control plane is there, unless that is the first of a restore that was killed.
	if r.backup != "" && !left.cannotBeRestoring() {
		asked.Restore = &spec.Restore{Snapshot: r.backup, IdentityFile: r.request.IdentityFile, SetAside: r.request.SetAside}
	}
	preview, err := r.engine.Preview(ctx, r.runWith(asked))
	if err != nil {
		return RecoveryPlan{}, errors.Join(err, left.adviseOnQuorum(r.backup != ""))
	}
	preview.Steps = slices.DeleteFunc(preview.Steps, onlyRecords)
	plan := RecoveryPlan{Plan: newPlan(r.Name(), preview), Backup: r.backup, Taken: r.manifest.Taken, cluster: r.kit.Cluster, override: asked}
	plan.RestoresData, err = plan.checkRecovers()
	return plan, err
}

// onlyRecords tells a step that puts into state what is there. The machines that are really made have lines of their own.
func onlyRecords(step automation.Step) bool {
	parts := []string{wire.IdentityType, wire.APIEndpointType, wire.ClusterInitType, wire.KubeadmAddonsType, wire.AntiAffinityRuleType}
	return step.Op == apitype.OpCreate && (step.IsOfAMachine() || slices.Contains(parts, step.Type))
}

// checkRecovers refuses a plan that would start an empty cluster, or destroy one.
func (p RecoveryPlan) checkRecovers() (restoresData bool, _ error) {
	forecasts := p.forecasts()
	i := slices.IndexFunc(forecasts, func(f Forecast) bool { return f.Cluster == p.cluster && !f.Removed })
	removed := slices.IndexFunc(forecasts, func(f Forecast) bool { return f.Removed })
	switch {
	case i < 0:
		return false, fmt.Errorf("the stack %s declares no cluster %s; recover with the stack file and the program that made it", p.Stack, p.cluster)
	case removed >= 0:
		return false, fmt.Errorf("the program no longer declares %s, which a recovery would destroy; declare it again", forecasts[removed].Cluster)
	case forecasts[i].Unplanned:
		return false, fmt.Errorf("the machines of %s cannot be planned, since its settings come from resources that the stack lacks; "+
			"give the program their values until it is recovered", p.cluster)
	case forecasts[i].Initializing && p.override.Restore == nil:
		return false, fmt.Errorf("no control plane of %s is left; recover it from a backup", p.cluster)
	}
	return forecasts[i].Initializing, nil
}

func (r *Recovery) runWith(asked override.Override) automation.Run {
	return automation.Run{
		Program: stacks.Run, Override: asked,
		NoPolicies: r.request.NoPolicies, PolicyConfig: r.request.PolicyConfig, Parallel: r.request.Parallel,
	}
}

// Run carries out the plan.
func (r *Recovery) Run(ctx context.Context, plan RecoveryPlan) error {
	if plan.override.Takeover == nil || plan.Stack != r.Name() {
		return errors.New("the plan is not this recovery's")
	}
	return plan.carryOut(func(asked override.Override, refresh bool, approved []Forecast) error {
		run := r.runWith(asked)
		run.Refresh = refresh
		return r.engine.Up(ctx, run, approved...)
	})
}

func (p RecoveryPlan) carryOut(up func(asked override.Override, refresh bool, approved []Forecast) error) error {
	err := up(p.override, false, p.forecasts())
	if err == nil {
		// A second update takes the backup's name out of state. Its refresh finds what a stale state has wrong of the add-ons.
		err = up(override.Override{KeepHealthy: true}, true, p.retiringNothing())
	}
	if err != nil {
		// An ordinary update would apply settings that may be older than the cluster.
		return fmt.Errorf("%w\nOnce that is put right, run the same command again, which goes on from here", err)
	}
	return nil
}
