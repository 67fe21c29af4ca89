package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	"github.com/slipway/slipway/internal/cli/operations"
	"github.com/slipway/slipway/internal/watch"
	"github.com/slipway/slipway/internal/watch/autoscaler"
	"github.com/slipway/slipway/internal/watch/metrics"
)

// watchFlags are those of `slipway watch`.
type watchFlags struct {
	stacks, autoscalers    []string
	dir, listen, logFormat string
	// autoscaler has the files for TLS.
	autoscaler autoscaler.Options
}

func newWatchCommand() *cobra.Command {
	var f watchFlags
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Repair, renew, back up and autoscale clusters, until stopped",
		Long: `Look after the clusters of one or more stacks until stopped: replace broken machines, renew certificates, take the backups
of backups.every, defragment etcd and apply the autoscaler's requests.
It goes by the settings last applied, never by the stack file. Its log goes to standard output.`,
		Args: takesNone,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.stacks, "stack", "s", nil,
		"the stack (default: the selected one, or the only one that has a file); repeat it for several")
	flags.StringVar(&f.dir, "stack-dir", "", "the directory of the stack files (default: as Pulumi.yaml says, or stacks, or the working directory)")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9477", "serve /metrics and /healthz at this HOST:PORT; empty, nothing is served")
	flags.StringVar(&f.logFormat, "log-format", "json", "json or text")
	flags.StringArrayVar(&f.autoscalers, "autoscaler", nil, "serve cluster-autoscaler's externalgrpc at [STACK=]HOST:PORT; repeat it for several")
	flags.StringVar(&f.autoscaler.CertFile, "autoscaler-cert", "", "the file of that server's certificate, which it needs off loopback")
	flags.StringVar(&f.autoscaler.KeyFile, "autoscaler-key", "", "the file of its key")
	flags.StringVar(&f.autoscaler.ClientCAFile, "autoscaler-client-ca", "", "the file of the authority that signs the autoscaler's certificate")
	return cmd
}

func newWatchActionCommand() *cobra.Command {
	return &cobra.Command{
		Use: operations.ActionCommand, Hidden: true, Args: takesNone,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A killed watcher must not take the update down in the middle of a step.
			survivePipe()
			return operations.ServeAction(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}

func (f watchFlags) logger(out io.Writer) (*slog.Logger, error) {
	switch f.logFormat {
	case "json":
		return slog.New(slog.NewJSONHandler(out, nil)), nil
	case "text":
		return slog.New(slog.NewTextHandler(out, nil)), nil
	}
	return nil, fmt.Errorf("--log-format takes json or text, not %q", f.logFormat)
}

// names opens an only stack, so that a mistake ends the command. Of several, one that cannot be opened is tried again.
func (f watchFlags) names(ctx context.Context) ([]string, error) {
	for i, name := range f.stacks {
		if slices.Index(f.stacks, name) != i {
			return nil, fmt.Errorf("--stack %s is given twice; keep one", name)
		}
		if name == "" && len(f.stacks) > 1 {
			return nil, errors.New("one --stack has no name; give it one, or leave it out")
		}
	}
	if len(f.stacks) > 1 {
		return f.stacks, nil
	}
	stack, err := operations.Open(ctx, append(f.stacks, "")[0], operations.Options{StackDir: f.dir})
	if err != nil {
		return nil, err
	}
	return []string{stack.Name()}, nil
}

func (f watchFlags) run(ctx context.Context, out io.Writer) error {
	log, err := f.logger(out)
	if err != nil {
		return err
	}
	if files := f.autoscaler; len(f.autoscalers) == 0 && files.CertFile+files.KeyFile+files.ClientCAFile != "" {
		return errors.New("the autoscaler's certificates are given, and no address; add --autoscaler HOST:PORT")
	}
	names, err := f.names(ctx)
	if errors.Is(ctx.Err(), context.Canceled) {
		// A stop is no failure, even if it has cut that read short.
		return nil
	}
	if err != nil {
		return err
	}
	addresses, err := autoscaler.Addresses(f.autoscalers, names)
	if err != nil {
		return err
	}
	// client-go would write lines of its own about failures that the watcher reports once.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))

	// Every port is opened before any stack is touched.
	var watchers []*watch.Watcher
	var servers []func(context.Context) error
	for _, name := range names {
		watcher := watch.New(name, operations.NewWatched(name, f.dir, log), log)
		watchers = append(watchers, watcher)
		if addresses[name] == "" {
			continue
		}
		options := f.autoscaler
		options.Address, options.Snapshot, options.Wake, options.Log = addresses[name], watcher.Snapshot, watcher.Wake, log.With("stack", name)
		server, err := autoscaler.Listen(options)
		if err != nil {
			return err
		}
		log.Info("serving the autoscaler", "stack", name, "address", server.Addr().String())
		servers = append(servers, server.Serve)
	}
	if f.listen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", f.listen)
		if err != nil {
			return fmt.Errorf("--listen: %w; give a HOST:PORT that is free, such as 127.0.0.1:9478", err)
		}
		log.Info("serving metrics", "address", listener.Addr().String())
		servers = append(servers, func(ctx context.Context) error { return serveMetrics(ctx, listener, watchers) })
	}
	return runWatchers(ctx, watchers, servers)
}

// runWatchers keeps the servers up until the last action has stopped. A server that fails stops the watchers.
func runWatchers(ctx context.Context, watchers []*watch.Watcher, servers []func(context.Context) error) error {
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	all, ctx := errgroup.WithContext(ctx)
	for _, serve := range servers {
		all.Go(func() error { return serve(serving) })
	}
	var running sync.WaitGroup
	for _, watcher := range watchers {
		running.Go(func() { watcher.Run(ctx) })
	}
	running.Wait()
	stopServing()
	return all.Wait()
}

func serveMetrics(ctx context.Context, listener net.Listener, watchers []*watch.Watcher) error {
	handler := metrics.Handler(func() (statuses []watch.Status) {
		for _, watcher := range watchers {
			statuses = append(statuses, watcher.Status())
		}
		return statuses
	})
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	// Nothing is lost with a scrape.
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(listener)
	if ctx.Err() == nil {
		return fmt.Errorf("serving metrics: %w", err)
	}
	return nil
}
