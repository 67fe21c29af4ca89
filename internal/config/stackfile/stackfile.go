// Package stackfile checks a Pulumi stack file offline. It loads the file with Pulumi's own code, so it
// sees the values that the program would be given.
package stackfile

import (
	"bytes"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/config/spec"
)

const (
	project = "slipway"
	// ClusterKey is the stack key that describes the cluster.
	ClusterKey = project + ":cluster"
)

// Report is what a stack file holds and what is wrong with it.
type Report struct {
	// Cluster is defaulted, and meaningful only if there are no Problems. It holds no encrypted value.
	Cluster  spec.Cluster
	Problems spec.Problems
	Warnings []string
}

// CheckFile is Check for the file at path. The error is for a file that cannot be read.
func CheckFile(path string) (Report, error) { return CheckFileWith(path, nil) }

// Inherit adds to a stack's Config what it has from its project and its ESC environments. It takes Environment away once
// that is merged.
type Inherit func(*workspace.ProjectStack) error

// CheckFileWith is CheckFile for a stack that has settings from elsewhere too.
func CheckFileWith(path string, inherit Inherit) (Report, error) {
	data, err := readFile(path)
	if err != nil {
		return Report{}, err
	}
	return check(path, data, inherit), nil
}

// readFile stops just beyond the limit.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, spec.MaxBytes+1))
}

// Check finds every mistake in a stack file that can be found without vCenter and without decrypting.
func Check(data []byte) Report { return check("", data, nil) }

func check(path string, data []byte, inherit Inherit) Report {
	var r Report
	r.checkSyntax(data)
	if len(r.Problems) > 0 {
		return r
	}
	stack, err := load(&workspace.Project{Name: project}, data, inherit)
	if err != nil {
		r.Problems.AddError("", err)
		return r
	}
	settings := stack.settings
	if stack.environment != nil {
		r.warn("environment", "values from Pulumi ESC environments are not checked")
	}
	r.Problems = CheckKeys(slices.Sorted(maps.Keys(settings)))
	r.checkCluster(path, settings)
	if inherit != nil {
		adviseOnInherited(r.Problems, data, settings[ClusterKey])
	}
	r.checkVCenter(settings)
	if r.Cluster.UsesAWS() {
		r.checkAWS(settings)
	}
	return r
}

// setting is a stack value as the program gets it, but with spec.Secret for whatever is encrypted.
type setting struct {
	text string
	// encrypted is set when the whole value is.
	encrypted bool
}

// loaded is a stack file as Pulumi reads it.
type loaded struct {
	settings map[string]setting
	// environment is what the file states, until that is merged.
	environment *workspace.Environment
}

// load takes a file that checkSyntax has found loadable. Its error is a spec.Problem.
func load(own *workspace.Project, data []byte, inherit Inherit) (loaded, error) {
	stack, err := workspace.LoadProjectStackBytes(nil, own, bytes.TrimPrefix(data, []byte("\ufeff")), "", encoding.YAML)
	if err != nil {
		return loaded{}, spec.Problem{Message: "Pulumi cannot load the file: " + withoutValues(err), Remedy: "correct it; settings go under config, as <namespace>:<name> keys"}
	}
	if inherit != nil {
		if err := inherit(stack); err != nil {
			return loaded{}, spec.Problem{Message: err.Error(), Remedy: "correct it there"}
		}
	}
	settings, err := settingsOf(stack.Config)
	if err != nil {
		return loaded{}, spec.Problem{Message: "Pulumi cannot read the values: " + withoutValues(err), Remedy: "put unusual numbers in quotes"}
	}
	return loaded{settings, stack.Environment}, nil
}

func settingsOf(values config.Map) (map[string]setting, error) {
	texts, err := values.Decrypt(config.NewBlindingDecrypter())
	if err != nil {
		return nil, err
	}
	settings := make(map[string]setting, len(values))
	for key, value := range values {
		settings[key.String()] = setting{text: texts[key], encrypted: value.Secure() && !value.Object()}
	}
	return settings, nil
}

func (r *Report) checkCluster(path string, settings map[string]setting) {
	cluster, found := settings[ClusterKey]
	if cluster.encrypted {
		r.Problems.Add(ClusterKey, "is encrypted as a whole, so it cannot be checked offline", "encrypt only the values that are secret, with `pulumi config set --path --secret`")
		return
	}
	if !found && slices.ContainsFunc(r.Problems, func(p spec.Problem) bool { return strings.Contains(p.Remedy, ClusterKey) }) {
		return // It is there under a wrong key, which has been reported.
	}
	merged, refused := Merge(path, cluster.text)
	r.Problems, r.Warnings = append(r.Problems, refused...), append(r.Warnings, merged.Warnings...)
	if len(refused) > 0 {
		return
	}
	var settingsOnly Report
	settingsOnly.checkSettings(merged.Text)
	r.Cluster = settingsOnly.Cluster
	r.Problems, r.Warnings = append(r.Problems, merged.Locate(settingsOnly.Problems)...), append(r.Warnings, settingsOnly.Warnings...)
}

func (r *Report) checkSettings(text string) {
	inspection := spec.Inspect([]byte(text))
	r.Cluster = inspection.Cluster
	r.Problems = append(r.Problems, inspection.Problems...)
	r.checkSecrets(inspection.Secrets)
	if r.Cluster.Endpoint.Traits().NeedsDriver {
		r.warn("endpoint.type", "custom works only in a program of your own that supplies the driver; for a balancer that exists already, use external")
	}
	if len(inspection.Problems) == 0 {
		r.Warnings = append(r.Warnings, r.Cluster.Warnings()...)
		r.checkPodNetwork()
	}
}

func (r *Report) warn(field, text string) { r.Warnings = append(r.Warnings, field+": "+text) }

var quotedValue = regexp.MustCompile("(?s) ?`.*`| ?'.{2,}'")

// withoutValues removes the excerpts that YAML errors quote, since one may be of a password.
func withoutValues(err error) string {
	text := strings.Join(strings.Fields(quotedValue.ReplaceAllString(err.Error(), "")), " ")
	return strings.ReplaceAll(text, "yaml: ", "")
}
