package operations

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/config/stackfile"
	"github.com/slipway/slipway/internal/plan/machine"
)

// Bundle writes a gzipped tar archive for whoever helps. It is made of chosen fields, and never of whole properties
// or guestinfo, so it holds no secret. An entry that cannot be had holds the reason.
func (s *Stack) Bundle(ctx context.Context, to io.Writer) error {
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
	// A program of one's own may have its secrets from anywhere.
	if _, records, err := s.records(ctx); err == nil {
		for _, record := range records {
			archive.hide(record.Settings(), spec.VCenter(record.Config.VCenter))
		}
	}
	return errors.Join(
		addEntry(ctx, archive, "cluster", s.settings), addEntry(ctx, archive, "resources", s.resources),
		addEntry(ctx, archive, "machines", s.machines), addEntry(ctx, archive, "status", s.statuses),
		addEntry(ctx, archive, "preflight", func(ctx context.Context) (Diagnosis, error) { return s.Doctor(ctx, "") }),
		ctx.Err(), archive.Close(), zipped.Close())
}

type bundle struct {
	*tar.Writer
	// secrets are taken out of every entry, since an error or a guest's log may quote one.
	secrets []string
}

// shortestSecret leaves modes, numbers and booleans alone, which would be found in every line.
const shortestSecret = 6

func (b *bundle) hideConfig(config map[string]string) {
	// What cannot be decoded is quoted by nothing.
	cluster, _ := spec.Decode([]byte(config[stackfile.ClusterKey]))
	account, _ := connection.ForCommand(connection.KeysIn(config), spec.Trust{})
	b.hide(cluster, account)
}

// hide takes vCenter's address and account too, which may be encrypted. The longest secrets come first, since one may hold another.
func (b *bundle) hide(cluster spec.Cluster, account spec.VCenter) {
	secrets, _ := spec.SecretsOf(cluster)
	for _, secret := range append(secrets, spec.HostOf(account.Server), account.User, account.Password) {
		// A string always marshals.
		quoted, _ := json.Marshal(secret)
		b.secrets = append(b.secrets, secret, string(quoted[1:len(quoted)-1]))
	}
	b.secrets = slices.DeleteFunc(b.secrets, func(secret string) bool { return len(secret) < shortestSecret })
	slices.SortFunc(b.secrets, func(a, b string) int { return len(b) - len(a) })
}

func (b *bundle) without(data []byte) []byte {
	for _, secret := range b.secrets {
		if _, err := netip.ParseAddr(secret); err != nil {
			data = bytes.ReplaceAll(data, []byte(secret), []byte(spec.Secret))
			continue
		}
		// 10.20.0.1 is no part of 10.20.0.10.
		data = regexp.MustCompile(`(^|\D)`+regexp.QuoteMeta(secret)+`\b`).ReplaceAll(data, []byte("${1}"+spec.Secret))
	}
	return data
}

func addEntry[T any](ctx context.Context, archive *bundle, name string, gather func(context.Context) (T, error)) error {
	var data []byte
	value, err := gather(ctx)
	if err == nil {
		data, err = json.MarshalIndent(value, "", "  ")
	}
	suffix := ".json"
	if err != nil {
		data, suffix = []byte(err.Error()), ".error.txt"
	}
	data = archive.without(data)
	if err := archive.WriteHeader(&tar.Header{Name: name + suffix, Mode: 0o600, Size: int64(len(data) + 1), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err = archive.Write(append(data, '\n'))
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
