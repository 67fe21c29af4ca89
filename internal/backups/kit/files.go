package kit

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// The limits of all local charts together.
const (
	maxChartBytes = 32 << 20
	maxChartFiles = 10000
)

// movedCharts is where a chart from outside the project goes.
const movedCharts = "recovered-charts"

// File is one of a local chart. No other setting names a file, but for an OVA.
type File struct {
	// Path starts at the project's root, and has forward slashes.
	Path    string `json:"path"`
	Content []byte `json:"content"`
}

// WithFiles returns the kit with the local charts that its settings name. Their paths start at root, the project's
// directory. A chart from outside that gets a path inside, and the settings follow.
func (k Kit) WithFiles(root string) (Kit, error) {
	texts, err := k.Settings.Texts()
	if err != nil {
		return Kit{}, err
	}
	// A program of one's own may complete the settings, so they need not be valid alone.
	cluster, _ := spec.Decode([]byte(texts[ClusterKey]))
	found, moved := collector{files: map[string][]byte{}}, map[string]string{}
	k.Files, k.Missing = nil, nil
	for i, name := range localCharts(cluster) {
		source, target := filepath.Join(root, name), filepath.ToSlash(filepath.Clean(name))
		if filepath.IsAbs(name) {
			source = name
		}
		if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
			// It has been replaced since the last update, or is in a repository that Helm knows by name.
			k.Missing = append(k.Missing, name)
			continue
		}
		if !isSafe(target) {
			target = fmt.Sprintf("%s/%d-%s", movedCharts, i+1, filepath.Base(source))
			moved[name] = "./" + target
		}
		if err := found.add(source, target); err != nil {
			return Kit{}, fmt.Errorf("adding the chart %s to the backup: %w", name, err)
		}
	}
	for _, target := range slices.Sorted(maps.Keys(found.files)) {
		k.Files = append(k.Files, File{Path: target, Content: found.files[target]})
	}
	k.Settings, err = k.Settings.MapTexts(func(text string, secret bool) (string, bool) {
		if target, isMoved := moved[text]; isMoved {
			return target, secret
		}
		return text, secret
	})
	return k, err
}

func localCharts(cluster spec.Cluster) (names []string) {
	charts := []*spec.Chart{cluster.CNI.Chart}
	for _, addon := range cluster.Addons {
		charts = append(charts, addon.Chart)
	}
	for _, chart := range charts {
		if chart != nil && chart.Name != "" && chart.Repository == "" && !strings.Contains(chart.Name, "://") {
			names = append(names, chart.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type collector struct {
	files   map[string][]byte
	bytes   int64
	entries int
}

// add follows links, as Helm does.
func (c *collector) add(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	c.entries++
	if info.Mode().IsRegular() {
		c.bytes += info.Size()
	}
	if c.bytes > maxChartBytes || c.entries > maxChartFiles {
		return fmt.Errorf("the local charts exceed the limit of %d MiB or %d files; pack it with `helm package`, or put it in a repository",
			maxChartBytes>>20, maxChartFiles)
	}
	if info.Mode().IsRegular() {
		c.files[target], err = os.ReadFile(source)
		return err
	}
	if !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		inner := path.Join(target, entry.Name())
		if !isSafe(inner) {
			continue
		}
		if err := c.add(filepath.Join(source, entry.Name()), inner); err != nil {
			return err
		}
	}
	return nil
}

// isSafe keeps a file inside the project, and from where Git or Pulumi would take it for a program to run. Anyone who has
// the public key can make a backup.
func isSafe(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	isProgram := slices.Contains(parts, ".git") || len(parts) == 1 && (strings.HasPrefix(parts[0], "pulumi.") || path.Ext(parts[0]) == ".go")
	return fs.ValidPath(name) && name != "." && filepath.IsLocal(name) && !strings.Contains(name, `\`) && !isProgram
}

func checkPaths(files []File) error {
	for _, file := range files {
		if !isSafe(file.Path) {
			return fmt.Errorf("the backup holds a file with the path %q, which is not safe to write", file.Path)
		}
	}
	return nil
}
