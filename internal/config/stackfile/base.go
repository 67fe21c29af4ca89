package stackfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"go.yaml.in/yaml/v3"

	"github.com/slipway/slipway/internal/config/spec"
)

// A base file holds what a stack file has under slipway:cluster. Whatever is wrong with one is an error, since a base
// that counted for less than was meant would read as a wish to remove its pools.

// readRegular refuses a pipe or a device, which may block, or give each reader other text.
func readRegular(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is not a regular file")}
	}
	return readFile(path)
}

// parseBase returns a base file's settings, with its own extends and omit.
func parseBase(name string, data []byte) (*layer, Report) {
	var r Report
	root, rest, loadable := r.parse(data)
	if loadable {
		r.checkBaseLayout(root)
		r.checkRest(rest, "Slipway")
	}
	base := &layer{file: name}
	if len(r.Problems) == 0 {
		base.lines = linesOf(root)
		base.settings = r.loadBase(data)
	}
	return base, r.inFile(name)
}

func (r *Report) checkBaseLayout(root *yaml.Node) {
	const content = "a base file holds only the settings that a stack file has under " + ClusterKey
	switch {
	case root == nil || root.ShortTag() == "!!null" || root.Kind == yaml.MappingNode && len(root.Content) == 0:
		r.Problems.Add("", "the file holds no settings", "restore its text, or take it out of "+spec.ExtendsKey)
		return
	case root.Kind != yaml.MappingNode:
		r.Problems.Add("", "the file is not a mapping", "write `key: value` lines; "+content)
		return
	}
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0].Value
		namespace, _, hasColon := strings.Cut(key, ":")
		if key == "cluster" || slices.Contains(topKeys, key) || hasColon && !slices.Contains(spec.Keys(), namespace) {
			r.problem(pair[0], "the key "+printable(key)+" belongs in a stack file",
				content+"; keys such as vsphere:user are shared through Pulumi.yaml")
			return
		}
	}
}

// loadBase puts the text through Pulumi's loader, so that each value reads as it would in a stack file.
func (r *Report) loadBase(data []byte) mapping {
	var settings any
	err := encoding.YAML.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &settings)
	if err == nil {
		data, err = encoding.YAML.Marshal(mapping{"config": mapping{ClusterKey: settings}})
	}
	if err != nil {
		r.Problems.Add("", "the file cannot be loaded: "+withoutValues(err), "correct it")
		return nil
	}
	stack, err := load(&workspace.Project{Name: project}, data, nil)
	if err != nil {
		r.Problems.AddError("", err)
		return nil
	}
	cluster := stack.settings[ClusterKey]
	loaded, isMapping := parseMapping(cluster.text)
	if !isMapping || cluster.encrypted {
		r.Problems.Add("", "the file is encrypted as a whole, or holds no settings", "write the settings as `key: value` lines")
	}
	return loaded
}

// checkAlone holds a base file to the form of the settings before anything is laid over it, which could hide a block
// that has lost its body or slipped into another. Its ipFamily is the cluster's, by which its addresses are read.
func (l *layer) checkAlone(ipFamily any) (problems spec.Problems) {
	walk("", l.settings, spec.MaxDepth, func(field string, value any) {
		if value == spec.Secret && len(problems) < maxRemarks {
			problems.Add(field, "is encrypted, and only a stack's own file can be decrypted",
				fmt.Sprintf("remove it there, and set it in each stack: `pulumi config set --path --secret 'cluster.%s'`", field))
		}
	})
	if len(problems) == 0 {
		alone := mapping{"controlPlane": mapping{}}
		maps.Copy(alone, l.settings)
		if ipFamily != nil {
			alone["ipFamily"] = ipFamily
		}
		_, problems = spec.Decode([]byte(textOf(alone)))
	}
	return l.locate(problems)
}

// mapping is decoded JSON, whose numbers keep their spelling.
type mapping = map[string]any

func parseMapping(text string) (settings mapping, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	ok = json.Valid([]byte(text)) && decoder.Decode(&settings) == nil
	return settings, ok && settings != nil
}

func textOf(settings mapping) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	// Escapes would count against the limit on the settings' size.
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(settings) // It has come as JSON.
	return text.String()
}

// walk visits a value, and what it holds down to a depth.
func walk(field string, value any, depth int, visit func(field string, value any)) {
	visit(field, value)
	if depth == 0 {
		return
	}
	switch value := value.(type) {
	case mapping:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(spec.ChildField(field, key), value[key], depth-1, visit)
		}
	case []any:
		for i, entry := range value {
			walk(spec.ItemField(field, i), entry, depth-1, visit)
		}
	}
}
