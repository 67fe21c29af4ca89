//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/tests/lab/charts"
	"github.com/slipway/slipway/tests/lab/internal/cache"
	"github.com/slipway/slipway/tests/lab/internal/control"
	"github.com/slipway/slipway/tests/lab/internal/environ"
	"github.com/slipway/slipway/tests/lab/internal/holder"
	"github.com/slipway/slipway/tests/lab/internal/image"
	"github.com/slipway/slipway/tests/lab/internal/progress"
	"github.com/slipway/slipway/tests/lab/internal/site"
	"github.com/slipway/slipway/tests/lab/internal/tools"
)

// prepareTimeout is generous: on two cores, building everything takes a good part of an hour.
const prepareTimeout = 3 * time.Hour

// extras is what a lab has only on request.
type extras struct {
	versions  []string
	aws       bool
	cilium    bool
	languages bool
}

// prepared is all that a lab starts with.
type prepared struct {
	control.Catalog
	cilium    []tools.Cilium
	languages bool
}

func (l *lab) upCommand() *cobra.Command {
	return preparing("up", "Prepare what is missing and start the lab", l.up)
}

func (l *lab) prepareCommand() *cobra.Command {
	return preparing("prepare", "Fetch and build what the lab needs", func(ctx context.Context, asked extras) error {
		_, err := l.prepare(ctx, asked)
		return err
	})
}

func (l *lab) downCommand() *cobra.Command {
	return command("down", "End the lab and remove its state", 0, func([]string) error { return holder.Stop(l.dir) })
}

func preparing(use, short string, run func(ctx context.Context, asked extras) error) *cobra.Command {
	var asked extras
	cmd := command(use, short, 0, func([]string) error {
		syscall.Umask(0o022) // guests' files are made here
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
		defer stop()
		ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
		defer cancel()
		return run(ctx, asked)
	})
	cmd.Flags().StringSliceVar(&asked.versions, "kubernetes", nil, "a `version` to have a template of, besides "+site.Kubernetes)
	cmd.Flags().BoolVar(&asked.aws, "aws", false, "have a simulated AWS too")
	cmd.Flags().BoolVar(&asked.cilium, "cilium", false, "have Cilium's chart and images too")
	cmd.Flags().BoolVar(&asked.languages, "languages", false, "have YAML, TypeScript and the generators of SDKs too")
	return cmd
}

func (l *lab) prepare(ctx context.Context, asked extras) (prepared, error) {
	catalog := prepared{Catalog: control.Catalog{Versions: []string{site.Kubernetes}}, languages: asked.languages}
	for _, s := range asked.versions {
		version, err := tools.ParseKubernetesVersion(s)
		if err != nil {
			return catalog, err
		}
		catalog.Versions = append(catalog.Versions, version)
	}
	slices.Sort(catalog.Versions)
	catalog.Versions = slices.Compact(catalog.Versions)

	if asked.cilium {
		for _, version := range tools.CiliumVersions {
			cilium, err := l.workshop.Cilium(ctx, version)
			if err != nil {
				return catalog, err
			}
			catalog.cilium = append(catalog.cilium, cilium)
		}
	}

	var programs, awsPrograms, languages []tools.Program
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.workshop.DownloadModules(ctx) })
	group.Go(func() (err error) { programs, err = l.workshop.Pulumi(ctx, environ.Search(l.dir), true); return })
	group.Go(func() (err error) {
		catalog.Templates, err = image.Prepare(ctx, l.workshop, catalog.Versions, catalog.cilium)
		return err
	})
	if asked.aws {
		group.Go(func() (err error) { awsPrograms, err = l.workshop.AWSPlugin(ctx, environ.Search(l.dir), true); return })
		group.Go(func() (err error) { catalog.Moto, err = l.workshop.Moto(ctx, environ.Search(l.dir)); return })
	}
	if asked.languages {
		group.Go(func() (err error) { languages, err = l.workshop.Languages(ctx, environ.Search(l.dir)); return })
	}
	if err := group.Wait(); err != nil {
		return catalog, err
	}
	for _, p := range slices.Concat(programs, awsPrograms, languages) {
		fmt.Printf("%-35s %-16s %s\n", p.Name, p.Origin, p.Path)
	}
	return catalog, nil
}

func (l *lab) up(ctx context.Context, asked extras) error {
	present, err := control.Ask[[]string](l.dir, "Versions", control.None{})
	if err != nil && !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	hasAWS, _ := control.Ask[bool](l.dir, "HasAWS", control.None{}) // a lab that does not run has none
	_, err = os.Stat(l.dir.CiliumCharts())
	hasCilium := len(present) > 0 && err == nil
	hasLanguages := len(present) > 0 && l.dir.HasLanguages()
	catalog, err := l.prepare(ctx, extras{
		versions: append(asked.versions, present...), aws: asked.aws || hasAWS, cilium: asked.cilium || hasCilium, languages: asked.languages || hasLanguages,
	})
	if err != nil {
		return err
	}
	if err := progress.Do("start the lab", func(*progress.Step) error { return l.start(ctx, catalog) }); err != nil {
		return err
	}
	fmt.Printf("The lab runs in %s, with the templates %s.\n", l.dir, strings.Join(slices.Sorted(maps.Keys(catalog.Templates)), ", "))
	return nil
}

func (l *lab) start(ctx context.Context, catalog prepared) error {
	unlock, err := cache.Lock(ctx, filepath.Join(string(l.workshop.Cache), "start.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	_, err = holder.Find(l.dir)
	if errors.Is(err, control.ErrNotRunning) {
		err = holder.Start(ctx, l.dir)
	}
	if err != nil {
		return err
	}
	if err := control.Tell(l.dir, "Stock", catalog.Catalog); err != nil {
		return err
	}
	if len(catalog.cilium) > 0 {
		if err := charts.WriteCilium(l.dir.CiliumCharts(), catalog.cilium); err != nil {
			return err
		}
	}
	if catalog.languages {
		if err := os.WriteFile(l.dir.Languages(), nil, 0o644); err != nil {
			return err
		}
	}
	if catalog.Moto != nil {
		if err := control.Tell(l.dir, "StartAWS", catalog.Moto); err != nil {
			return err
		}
	}
	inside, err := environ.Open(ctx, l.workshop, l.dir)
	if err != nil {
		return err
	}
	return inside.SyncStack(ctx)
}
