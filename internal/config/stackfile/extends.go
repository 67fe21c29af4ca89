package stackfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// maxBases bounds the files that one stack extends, directly or not. Together they may be as large as a stack file.
const maxBases = 32

// Merged is the value of slipway:cluster over that of the files which it extends.
type Merged struct {
	// Text is JSON for package spec, without extends and omit. It is empty if the files cannot be merged.
	Text     string
	Warnings []string

	settings mapping
	// layers are in the order of the merge, so the stack's own is last. There are none if it extends nothing.
	layers []*layer
	// overridden are the fields whose values come from no file.
	overridden []string
}

// layer is one file's settings.
type layer struct {
	// file is its name in messages.
	file     string
	settings mapping
	omit     []string
	// lines has the line on which each field is written.
	lines map[string]int
}

// Merge is the one reader of extends. It takes the value of slipway:cluster as Pulumi passes it on, and the path of the
// stack's file, which is empty if that is not known.
func Merge(path, stated string) (Merged, spec.Problems) {
	settings, isMapping := parseMapping(stated)
	if !isMapping {
		// Package spec says what is wrong with it.
		return Merged{Text: stated}, nil
	}
	_, extends := settings[spec.ExtendsKey]
	_, omits := settings[spec.OmitKey]
	if !extends && !omits {
		return Merged{Text: stated}, checkSwallowed(settings)
	}
	own := &layer{file: displayName(path), settings: settings, lines: linesOfStack(path)}
	var found finder
	found.add(own, path)
	if len(found.Problems) > 0 {
		return Merged{Warnings: found.Warnings}, found.Problems
	}
	merged, problems := mergeLayers(found.layers)
	if len(problems) > 0 {
		return Merged{Warnings: found.Warnings}, problems
	}
	return Merged{Text: textOf(merged), Warnings: found.Warnings, settings: merged, layers: found.layers}, nil
}

// finder lists the files that a stack extends, each once and after those that it extends itself. So a file that two
// others extend does not come back to undo what the first of them has changed.
type finder struct {
	Report
	layers []*layer
	// seen has every file that was read, and open those that are waiting for their own bases.
	seen, open []string
	size       int
}

func (f *finder) add(l *layer, path string) {
	if _, stated := l.settings[spec.ExtendsKey]; !stated {
		f.Problems = append(f.Problems, l.locate(checkSwallowed(l.settings))...)
	}
	names := f.takeList(l, spec.ExtendsKey, "name a file, such as base.yaml")
	l.omit = f.takeList(l, spec.OmitKey, "name a key, such as workerPools.batch")
	for _, name := range names {
		if len(f.Problems) >= maxRemarks {
			break
		}
		if err := f.addBase(path, name); err != nil {
			var problems spec.Problems
			problems.AddError(spec.ExtendsKey, err)
			f.Problems = append(f.Problems, l.locate(problems)...)
		}
	}
	f.layers = append(f.layers, l)
}

// addBase returns what is wrong with the name, and records what is wrong in the file.
func (f *finder) addBase(from, name string) error {
	if !filepath.IsAbs(name) && from == "" {
		return spec.Problem{
			Message: "names " + printable(name) + " by its path from the stack file, and this program cannot tell where that is",
			Remedy:  "give an absolute path",
		}
	}
	path := beside(from, name)
	shown := displayName(path)
	data, err := readRegular(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return spec.Problem{
			Message: fmt.Sprintf("names %s, which cannot be read: %v", shown, failure.Err),
			Remedy:  "restore the file, or correct its path, which starts at the directory of the file that names it",
		}
	} else if err != nil {
		return err
	}
	target := resolved(path)
	switch {
	case slices.Contains(f.open, target):
		return spec.Problem{Message: "names " + shown + ", which leads back to this file", Remedy: "move what they share into a file that extends neither"}
	case slices.Contains(f.seen, target):
		return nil
	case len(f.seen) == maxBases:
		return spec.Problem{Message: fmt.Sprintf("leads to more files than the limit of %d", maxBases), Remedy: "join some of them"}
	}
	f.seen, f.size = append(f.seen, target), f.size+len(data)
	if f.size > spec.MaxBytes {
		return spec.Problem{
			Message: fmt.Sprintf("names %s, with which the base files are larger than the limit of %d MiB", shown, spec.MaxBytes>>20),
			Remedy:  "check that it is the right file, and move large Helm values into a chart of your own",
		}
	}
	base, report := parseBase(shown, data)
	f.Problems, f.Warnings = append(f.Problems, report.Problems...), append(f.Warnings, report.Warnings...)
	if len(report.Problems) == 0 {
		f.open = append(f.open, target)
		f.add(base, path)
		f.open = f.open[:len(f.open)-1]
	}
	return nil
}

// takeList removes extends or omit from a file's settings. Like any list of texts, it may be written as one text.
func (f *finder) takeList(l *layer, key, remedy string) (entries []string) {
	value, stated := l.settings[key]
	if !stated {
		return nil
	}
	delete(l.settings, key)
	text, isText := value.(string)
	if !isText {
		data, _ := json.Marshal(value) // It has come as JSON.
		text = string(data)
	}
	err := json.Unmarshal([]byte(text), &entries)
	if isText && err != nil {
		entries, err = strings.Split(text, ","), nil
	}
	for i := range entries {
		entries[i] = strings.TrimSpace(entries[i])
	}
	var message string
	switch {
	case err != nil:
		message = "must be text, or a list of texts"
	case entries == nil || slices.Contains(entries, ""):
		message, remedy = "has no value, or an entry with none", remedy+", or remove the key; if a template wrote the file, check its variable"
	case slices.Contains(entries, spec.Secret):
		message, remedy = "is encrypted, and cannot stay secret", "set it again without --secret"
	case len(entries) > spec.MaxEntries:
		message, remedy = fmt.Sprintf("has more entries than the limit of %d", spec.MaxEntries), "shorten the list"
	default:
		return entries
	}
	f.Problems = append(f.Problems, l.locate(spec.Problems{{Field: key, Message: message, Remedy: remedy}})...)
	return nil
}

// checkSwallowed is for settings that extend nothing. It finds an extends that was indented too far, where a mapping that
// takes any key would accept it.
func checkSwallowed(settings mapping) (problems spec.Problems) {
	walk("", settings, fieldDepth, func(field string, value any) {
		if list, isList := value.([]any); isList && len(list) > 0 {
			value = list[0]
		}
		name, _ := value.(string)
		isFile := strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml")
		if isFile && strings.HasSuffix(field, "."+spec.ExtendsKey) && len(problems) < maxRemarks {
			problems.Add(field, "is indented too far to be read",
				"move it out to the level of controlPlane; if it is meant to be here, write extends: [] at that level")
		}
	})
	return problems
}

// beside gives the same file however the directory was reached, which Join alone would not for a name with "..".
func beside(file, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(resolved(filepath.Dir(file)), name)
}

// resolved is an absolute path without links, as far as the file exists.
func resolved(path string) string {
	if !filepath.IsAbs(path) {
		// The working directory may have a link in it, which must be followed before any "..".
		dir, _ := os.Getwd()
		path = dir + string(filepath.Separator) + path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

// displayName is the path from the working directory, for a file under it.
func displayName(path string) string {
	if path == "" {
		return "the stack"
	}
	path = filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
	if short, err := filepath.Rel(resolved("."), path); err == nil && filepath.IsLocal(short) {
		return short
	}
	return path
}
