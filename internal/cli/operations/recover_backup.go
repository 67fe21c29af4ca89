package operations

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/backups"
	"github.com/slipway/slipway/internal/backups/archive"
	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/backups/store"
	"github.com/slipway/slipway/internal/cli/automation"
	"github.com/slipway/slipway/internal/config/spec"
)

func (r *Recovery) fromBackup(ctx context.Context, project automation.Project) error {
	if err := r.readBackup(ctx, project); err != nil {
		return err
	}
	lost, err := automation.FindLost(ctx, project, r.stackName())
	if err != nil {
		return err
	}
	if err := checkHolds(lost.Name(), lost.Records, r.kit); err != nil {
		return err
	}
	// The user's own settings go with the user's own charts. The backup's are written before its stack file, so that file
	// shows them to be complete.
	if project.HasOwnProgram() {
		r.Notes = append(r.Notes, "Using your program in "+project.Root+".")
	} else if !lost.HasFile {
		if err := r.writeCharts(project); err != nil {
			return err
		}
	}
	if len(r.kit.Siblings) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The stack also held %s, whose keys this backup lacks. "+
			"Unless the state has those, leave them out of the program for now.", printable(strings.Join(r.kit.Siblings, " and "))))
	}
	return r.restoreStack(ctx, lost)
}

func (r *Recovery) stackName() string { return cmp.Or(r.request.Stack, r.kit.Settings.Stack) }

// readBackup verifies all of it, but first refuses what needs no more than its start.
func (r *Recovery) readBackup(ctx context.Context, project automation.Project) (err error) {
	identities, err := archive.ReadIdentities(r.request.IdentityFile)
	if err != nil {
		return fmt.Errorf("--identity: %w", err)
	}
	// A program of one's own may run in another directory.
	r.request.IdentityFile, err = filepath.Abs(r.request.IdentityFile)
	if err != nil {
		return err
	}
	chosen, err := chooseBackup(ctx, r.request.Backup, r.request.Cluster)
	if err != nil {
		return err
	}
	opened, err := backups.Open(ctx, chosen, nil, identities)
	if errors.Is(err, archive.ErrNotBackup) {
		return fmt.Errorf("%w, so it holds no keys; a plain snapshot needs the stack's state, and `slipway restore`", err)
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	r.kit, r.manifest, r.backup = opened.Kit, opened.Manifest, opened.Store.URL(opened.Name)
	if cmp.Or(r.request.Cluster, r.kit.Cluster) != r.kit.Cluster {
		return fmt.Errorf("%s is a backup of %s, and --cluster names %s", r.backup, r.kit.Cluster, r.request.Cluster)
	}
	if err := checkProject(project, r.kit.Settings); err != nil {
		return err
	}
	hasFile, err := project.HasSettings(r.stackName())
	if err != nil {
		return err
	}
	if !hasFile && !project.HasOwnProgram() {
		if err := checkVariables(r.kit.Settings, r.request.SecretsProvider); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, opened.Snapshot)
	return err
}

// chooseBackup returns the newest in a directory or a bucket, and anything else as it is.
func chooseBackup(ctx context.Context, pathOrURL, cluster string) (string, error) {
	location, err := spec.ParseBackupURL(pathOrURL)
	if err != nil {
		return "", fmt.Errorf("the backup's path or URL %w", err)
	}
	if location.IsBucket() && backups.IsName(path.Base(location.Path)) {
		return pathOrURL, nil
	}
	if info, err := os.Stat(location.Path); !location.IsBucket() && (err != nil || !info.IsDir()) {
		return pathOrURL, nil
	}
	in, err := store.Open(ctx, spec.Backups{URL: pathOrURL})
	if err != nil {
		return "", err
	}
	entries, err := backups.List(ctx, in)
	if err != nil {
		return "", err
	}
	if len(entries) == 0 && location.IsBucket() && path.Ext(location.Path) != "" {
		// It may be a backup under a name of the user's own.
		return pathOrURL, nil
	}
	return newestOf(entries, location.String(), cluster)
}

// newestOf takes entries in the order of backups.List.
func newestOf(entries []backups.Entry, where, cluster string) (string, error) {
	var newest []backups.Entry
	var names []string
	for i, entry := range entries {
		if i+1 < len(entries) && entries[i+1].Fingerprint == entry.Fingerprint {
			continue
		}
		names = append(names, entry.Cluster)
		if cmp.Or(cluster, entry.Cluster) == entry.Cluster {
			newest = append(newest, entry)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	switch {
	case len(entries) == 0:
		return "", fmt.Errorf("%s holds no backup; name what backups.url did, or one backup's file", where)
	case len(newest) == 1:
		return newest[0].URL, nil
	case len(newest) == 0, cluster == "" && len(names) > 1:
		return "", fmt.Errorf("%s holds backups of %s; name one with --cluster", where, strings.Join(names, " and "))
	}
	var urls []string
	for _, entry := range newest {
		urls = append(urls, entry.URL)
	}
	return "", fmt.Errorf("%s holds backups of %d clusters that were named %s; name one of their newest:\n  %s",
		where, len(newest), newest[0].Cluster, strings.Join(urls, "\n  "))
}

// checkProject keeps Slipway's own program from a stack that another has made, since it would lack what that adds.
func checkProject(project automation.Project, settings kit.Settings) error {
	switch {
	case settings.OwnProgram && (!project.HasOwnProgram() || project.Name != settings.Project):
		return fmt.Errorf("the stack %s was made by a program of your own, the project %s, which is not in this directory; "+
			"run this command in that program's directory", settings.Stack, settings.Project)
	case project.Name != settings.Project:
		return fmt.Errorf("this directory has the project %s, and the backup is of the project %s; run this command in an empty directory",
			project.Name, settings.Project)
	}
	return nil
}

func (r *Recovery) writeCharts(project automation.Project) error {
	written, err := kit.WriteFiles(project.Root, r.kit.Files)
	if len(written) > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("Wrote the files of the local charts, %d in all.", len(written)))
	}
	for _, name := range r.kit.Missing {
		r.Notes = append(r.Notes, "The backup lacks the chart "+printable(name)+", which was not there when it was taken.")
	}
	return err
}
