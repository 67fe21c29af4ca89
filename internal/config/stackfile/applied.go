package stackfile

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/config/cmdline"
	"github.com/slipway/slipway/internal/config/spec"
)

// Applied returns a running program's settings, as a backup holds them.
func Applied(run Run) (kit.Settings, error) {
	// Only Slipway's own program must find the file, and it has. For another, all that may be secret then counts as secret.
	file, _ := findFile(run, cmdline.Engine)
	values := map[string]Value{}
	for _, key := range keptKeys() {
		if text, found := run.GetConfig(key); found {
			values[key] = Value{Text: text, Secret: run.IsConfigSecret(key)}
		}
	}
	config, err := ForBackup(file, values)
	return kit.Settings{Project: run.Project(), Stack: path.Base(run.Stack()), OwnProgram: isOwnProgram(run), Config: config}, err
}

func isOwnProgram(run Run) bool {
	if run.Context().Value(PathKey{}) != nil {
		return false
	}
	if run.RootDirectory() == "" {
		return true
	}
	file, err := workspace.DetectProjectPathFrom(run.RootDirectory())
	if err != nil {
		return true
	}
	own, err := workspace.LoadProject(file)
	return err != nil || HasOwnProgram(run.RootDirectory(), *own)
}

func keptKeys() []string { return slices.Concat([]string{ClusterKey}, VSphereKeys(), awsKeys) }

// Value is a stack key's, decrypted. Secret says that it, or some part of it, was encrypted.
type Value struct {
	Text   string
	Secret bool
}

// ForBackup returns the Config of a kit.Settings. It takes the path of the stack's file, which tells the parts that are secret.
func ForBackup(file string, values map[string]Value) (map[string]json.RawMessage, error) {
	config := map[string]json.RawMessage{}
	for _, key := range keptKeys() {
		value, found := values[key]
		if !found {
			continue
		}
		var kept any = value.Text
		switch fields, isMapping := parseMapping(value.Text); {
		case key == ClusterKey:
			cluster, err := clusterForBackup(file, value)
			if err != nil {
				return nil, err
			}
			kept = cluster
		case value.Secret:
			kept = mapping{kit.SecureKey: value.Text}
		case isMapping && key != spec.PasswordField:
			kept = fields
		}
		text, err := json.Marshal(kept)
		if err != nil {
			return nil, err
		}
		config[key] = text
	}
	return config, nil
}

func clusterForBackup(file string, value Value) (mapping, error) {
	merged, problems := Merge(file, value.Text)
	if len(problems) > 0 {
		return nil, problems
	}
	settings, _ := parseMapping(merged.Text)
	// They ask for something once. A recovery that did it again would replace machines, or go back in time.
	delete(settings, "replace")
	delete(settings, "restore")
	blinded, _ := Merge(file, loadIfReadable(file, project).settings[ClusterKey].text)
	cluster := spec.Inspect([]byte(merged.Text)).Cluster
	markSecrets("", settings, parsed(blinded.Text), func(field, text, inFiles string) bool {
		// A text that no file shows is encrypted there, or comes from ESC, of whose values a program cannot tell which are secret.
		isHidden := value.Secret && text != inFiles
		return (isHidden || needsEncrypting(text)) && len(spec.CheckEncrypted(cluster, []string{field})) == 0
	})
	return settings, nil
}

// needsEncrypting is true for a text that Pulumi would alter or choke on if it were in a stack file in the clear, as it
// does with several lines of which the first is blank or indented. One from a base file can be such.
func needsEncrypting(text string) bool {
	return strings.Contains(text, "\n") && strings.TrimLeftFunc(text, unicode.IsSpace) != text
}

func markSecrets(field string, value, inFiles any, isSecret func(field, text, inFiles string) bool) any {
	switch value := value.(type) {
	case mapping:
		stated, _ := inFiles.(mapping)
		for key, inner := range value {
			value[key] = markSecrets(spec.ChildField(field, key), inner, stated[key], isSecret)
		}
	case []any:
		stated, _ := inFiles.([]any)
		for i, inner := range value {
			var entry any
			if i < len(stated) {
				entry = stated[i]
			}
			value[i] = markSecrets(spec.ItemField(field, i), inner, entry, isSecret)
		}
	case string:
		if stated, _ := inFiles.(string); isSecret(field, value, stated) {
			return mapping{kit.SecureKey: value}
		}
	}
	return value
}
