package operations

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Bundle writes a gzipped tar archive for whoever helps. It is made of chosen fields, and never of whole properties
// or guestinfo, and its logs are redacted. An entry that cannot be had holds the reason. It has the logs of the control planes,
// of the balancers, of unhealthy nodes and of those that are named.
func (s *Stack) Bundle(ctx context.Context, to io.Writer, nodes ...string) error {
	zipped := gzip.NewWriter(to)
	archive := &bundle{Writer: tar.NewWriter(zipped)}
	// Without the configuration, the entries that could quote it cannot be had either.
	if config, err := s.engine.Config(ctx); err == nil {
		// A base file may hold a password too.
		if merged, problems := stackfile.Merge(s.engine.Project.File(s.Name()), config[stackfile.ClusterKey]); len(problems) == 0 {
			config[stackfile.ClusterKey] = merged.Text
		}
		archive.hideConfig(config)
	}
	// The entry "resources" says why the state cannot be read.
	exported, records, _ := s.records(ctx)
	// A program of one's own may have its secrets from anywhere.
	archive.hideRecords(records)
	if err := s.addLogs(ctx, archive, exported, records, nodes); err != nil {
		return err
	}
	return errors.Join(
		addEntry(ctx, archive, "cluster", s.settings), addEntry(ctx, archive, "resources", s.resources),
		addEntry(ctx, archive, "machines", s.machines), addEntry(ctx, archive, "status", s.statuses),
		addEntry(ctx, archive, "preflight", func(ctx context.Context) (Diagnosis, error) { return s.Doctor(ctx, "") }),
		ctx.Err(), archive.Close(), zipped.Close())
}

type bundle struct {
	*tar.Writer
	redactor
}

const errorSuffix = ".error.txt"

func addEntry[T any](ctx context.Context, archive *bundle, name string, gather func(context.Context) (T, error)) error {
	var data []byte
	value, err := gather(ctx)
	if err == nil {
		data, err = json.MarshalIndent(value, "", "  ")
	}
	if err != nil {
		return archive.add(name+errorSuffix, archive.without([]byte(err.Error())))
	}
	return archive.add(name+".json", archive.without(data))
}

// add takes data that has been redacted.
func (b *bundle) add(name string, data []byte) error {
	if err := b.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(data) + 1), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := b.Write(append(data, '\n'))
	return err
}

func (s *Stack) statuses(ctx context.Context) ([]Status, error) { return s.Statuses(ctx, "") }

// settings are those of the last update for a program of one's own, which may have them in code.
func (s *Stack) settings(ctx context.Context) (all []spec.Cluster, err error) {
	if !s.engine.Project.HasOwnProgram() {
		cluster, err := s.settingsInFile(ctx)
		return []spec.Cluster{cluster}, err
	}
	_, records, err := s.records(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		cluster, err := record.Settings().Redacted()
		if err != nil {
			return nil, err
		}
		all = append(all, cluster)
	}
	return all, nil
}

// settingsInFile come from the file as it is, and from what it inherits, so nothing that is encrypted there is shown.
func (s *Stack) settingsInFile(ctx context.Context) (spec.Cluster, error) {
	report, err := stackfile.CheckFileWith(s.engine.Project.File(s.Name()), func(file *workspace.ProjectStack) error {
		// A failure shows as the settings that are missing.
		return s.engine.Project.Inherit(ctx, file, func(error) {})
	})
	if err := errors.Join(err, report.Problems.Err()); err != nil {
		return spec.Cluster{}, err
	}
	return report.Cluster.Redacted()
}

type resourceNote struct {
	URN      string    `json:"urn"`
	Delete   bool      `json:"delete,omitempty"`
	Protect  bool      `json:"protect,omitempty"`
	Modified time.Time `json:"modified,omitzero"`
}

type stateNote struct {
	Manifest struct {
		Version string `json:"version"`
	} `json:"manifest"`
	Resources []resourceNote `json:"resources"`
	Pending   []struct {
		Resource resourceNote `json:"resource"`
		Type     string       `json:"type"`
	} `json:"pending_operations,omitempty"`
}

func (s *Stack) resources(ctx context.Context) (note stateNote, err error) {
	exported, err := s.engine.Export(ctx)
	if err == nil && json.Unmarshal(exported, &note) != nil {
		err = errors.New("the stack has no state that can be read")
	}
	return note, err
}

type machineNote struct {
	Mark       machine.Mark   `json:"mark"`
	Status     machine.Status `json:"status"`
	Deviations []string       `json:"deviations,omitempty"`
	// Log is the agent's, from which it has removed tokens and keys.
	State guest.State `json:"agentState"`
	Stage string      `json:"agentStage"`
	Log   string      `json:"agentLog,omitempty"`
}

func (s *Stack) machines(ctx context.Context) (notes []machineNote, err error) {
	reports, err := s.look(ctx)
	for _, look := range reports {
		report := guest.Read(look.Guestinfo)
		notes = append(notes, machineNote{look.Mark, look.Status, look.Deviations, report.State, report.Stage, report.Log})
	}
	return notes, err
}
