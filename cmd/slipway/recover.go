package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway/slipway/internal/cli/operations"
)

type recoverCommand struct {
	cmd     *cobra.Command
	target  *target
	ask     *prompt
	request operations.RecoverRequest
	// fromSurvivor first rebuilds an etcd that has lost its quorum.
	fromSurvivor bool
}

func newRecoverCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "recover [BACKUP]",
		Short: "Get a cluster's stack back, from a backup or a kubeconfig, or its etcd from a survivor",
		Long: `Get a cluster's stack back after its state was lost or has gone stale. It takes in the VMs that still run, rebuilds what is
gone, and fences the old state. etcd is restored only if no control plane is left. If it is interrupted, run it again.

BACKUP is a file, a URL, or a directory or bucket, of which the newest backup is taken. An empty directory and an empty
backend will do. With --kubeconfig the keys come from a control plane, and the settings from your stack file.

--from-survivor rebuilds an etcd that has lost its quorum from the member with the newest data, and then replaces the lost
control planes. It needs no backup, unless the state is lost too.`,
		Example: "  slipway recover s3://backups/prod --identity backup.key\n  slipway recover --kubeconfig admin.kubeconfig --stack prod\n" +
			"  slipway recover --from-survivor --stack prod",
		Args: cobra.MaximumNArgs(1),
	}
	r := &recoverCommand{cmd: cmd, target: &target{}, ask: addYesFlag(cmd)}
	r.target.addFlags(cmd)
	flags, request := cmd.Flags(), &r.request
	flags.StringVar(&request.IdentityFile, "identity", "", "the `file` with the age key that opens the backup")
	flags.StringVar(&request.Kubeconfig, "kubeconfig", "", "the `file` of an administrator's kubeconfig, in place of a backup")
	flags.StringVar(&request.Cluster, "cluster", "", "the cluster's name, if the directory, the bucket or the stack holds several")
	flags.StringVar(&request.SecretsProvider, "secrets-provider", "",
		"what encrypts a new stack's secrets: default, passphrase, or a key's URL, such as awskms://alias/NAME")
	flags.StringSliceVar(&request.SetAside, "set-aside", nil,
		"the control plane VMs that are left, powered off and given up for the backup or the survivor; each is kept, with no network adapter")
	flags.BoolVar(&r.fromSurvivor, "from-survivor", false, "rebuild an etcd that has lost its quorum from the member with the newest data")
	addEngineFlags(cmd, &request.NoPolicies, &request.PolicyConfig, &request.Parallel)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			request.Backup = args[0]
		}
		if r.fromSurvivor && request.Backup == "" && request.Kubeconfig == "" {
			return r.runFromSurvivor()
		}
		if err := r.check(); err != nil {
			return err
		}
		return r.run()
	}
	return cmd
}

func (r *recoverCommand) check() error {
	switch request := r.request; {
	case len(r.target.names) > 1:
		return errors.New("this command takes one --stack")
	case request.Backup == "" && request.Kubeconfig == "":
		return errors.New("name a backup, as in `slipway recover BACKUP --identity FILE`, or an administrator's kubeconfig with --kubeconfig")
	case request.Backup == "-" || request.IdentityFile == "-" || request.Kubeconfig == "-":
		return errDash
	case request.Kubeconfig != "" && (request.Backup != "" || request.IdentityFile != "" || len(request.SetAside) > 0):
		return errors.New("--kubeconfig takes the place of a backup; give one or the other, and --identity and --set-aside only with a backup")
	case request.Kubeconfig != "" && r.fromSurvivor:
		return errors.New("--kubeconfig needs an API that works, which takes a quorum; with --from-survivor, a lost state needs a backup")
	case request.Backup != "" && request.IdentityFile == "":
		return errors.New("name the file with the backup's age key, with --identity")
	}
	return r.ask.check()
}

func (r *recoverCommand) run() error {
	ctx, screen := r.cmd.Context(), newDisplay(r.cmd.ErrOrStderr())
	if len(r.target.names) == 1 {
		r.request.Stack = r.target.names[0]
	}
	recovery, err := operations.PrepareRecovery(ctx, r.request, operations.Options{StackDir: r.target.dir, Progress: screen.show})
	if err != nil {
		return err
	}
	for _, note := range recovery.Notes {
		r.cmd.PrintErrln(note)
	}
	if err := r.startIfStopped(recovery, screen); err != nil {
		return err
	}
	if r.fromSurvivor {
		if err := r.rebuildEtcd(recovery.FromSurvivor(), screen); err != nil {
			return err
		}
	}
	plan, err := recovery.Plan(ctx)
	screen.settle()
	if err != nil {
		return err
	}
	if err := result(r.cmd, r.target.asJSON, plan, plan.Text()); err != nil {
		return err
	}
	if err := r.ask.confirm("Carry this out?", "yes"); err != nil {
		return err
	}
	err = recovery.Run(ctx, plan)
	screen.settle()
	if err != nil {
		return err
	}
	statuses, err := recovery.AwaitHealthy(ctx, healthTimeout)
	if err != nil {
		return err
	}
	r.cmd.PrintErr(conclusion(recovery.Name(), statuses))
	if r.fromSurvivor {
		return recovery.FromSurvivor().Finish(ctx)
	}
	return nil
}
