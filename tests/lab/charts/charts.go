// Package charts serves Helm charts under the URLs of the real ones: the lab's own stand-ins, and Cilium's.
package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"

	"go.yaml.in/yaml/v3"
)

//go:embed flannel metrics-server
var files embed.FS

// FlannelVersions are on offer, so that a test can upgrade. All run the same program.
var FlannelVersions = []string{"v0.28.3", "v0.28.4"}

// repository holds one chart.
type repository struct {
	host, path string
	chart      string
	versions   []string // of both the chart and its program; if empty, Chart.yaml's
}

var repositories = []repository{
	{host: "flannel-io.github.io", path: "/flannel", chart: "flannel", versions: FlannelVersions},
	{host: "kubernetes-sigs.github.io", path: "/metrics-server", chart: "metrics-server"},
}

// Hosts are the names in the repositories' URLs.
func Hosts() (hosts []string) {
	for _, r := range repositories {
		hosts = append(hosts, r.host)
	}
	return append(hosts, ciliumHost)
}

// metadata is Chart.yaml and, with its last two fields, an entry of a repository's index.
type metadata struct {
	APIVersion  string   `yaml:"apiVersion"`
	Name        string   `yaml:"name"`
	Description string   `yaml:"description"`
	Version     string   `yaml:"version"`
	AppVersion  string   `yaml:"appVersion"`
	URLs        []string `yaml:"urls,omitempty"`
	Digest      string   `yaml:"digest,omitempty"`
}

type index struct {
	APIVersion string                `yaml:"apiVersion"`
	Entries    map[string][]metadata `yaml:"entries"`
}

// release is one version of a chart.
type release struct {
	metadata
	tree   fs.FS
	edited map[string][]byte // files that take the place of the tree's
}

func readRelease(tree fs.FS) (release, error) {
	r := release{tree: tree}
	source, err := fs.ReadFile(tree, "Chart.yaml")
	err = errors.Join(err, yaml.Unmarshal(source, &r.metadata))
	return r, err
}

func (r repository) releases() ([]release, error) {
	tree, err := fs.Sub(files, r.chart)
	if err != nil {
		return nil, err
	}
	chart, err := readRelease(tree)
	if err != nil || len(r.versions) == 0 {
		return []release{chart}, err
	}
	var releases []release
	for _, version := range r.versions {
		chart.Version, chart.AppVersion = version, version
		text, err := yaml.Marshal(chart.metadata)
		if err != nil {
			return nil, err
		}
		chart.edited = map[string][]byte{"Chart.yaml": text}
		releases = append(releases, chart)
	}
	return releases, nil
}

// route adds the repository's index and archives to mux.
func (r repository) route(mux *http.ServeMux) error {
	releases, err := r.releases()
	if err != nil {
		return err
	}
	published, err := publish(releases)
	for name, content := range published {
		mux.HandleFunc("GET "+r.host+path.Join(r.path, name), func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(content) // the client sees the failure
		})
	}
	return err
}

// publish returns a repository's files by name.
func publish(releases []release) (map[string][]byte, error) {
	published, entries := map[string][]byte{}, map[string][]metadata{}
	for _, r := range releases {
		archive, err := r.pack()
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("%s-%s.tgz", r.Name, r.Version)
		r.URLs, r.Digest = []string{name}, fmt.Sprintf("%x", sha256.Sum256(archive))
		published[name], entries[r.Name] = archive, append(entries[r.Name], r.metadata)
	}
	listing, err := yaml.Marshal(index{APIVersion: "v1", Entries: entries})
	published["index.yaml"] = listing
	return published, err
}

// pack does what "helm package" does.
func (r release) pack() ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := fs.WalkDir(r.tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(r.tree, name)
		if err != nil {
			return err
		}
		if edited, ok := r.edited[name]; ok {
			content = edited
		}
		if err := archive.WriteHeader(&tar.Header{Name: path.Join(r.Name, name), Mode: 0o644, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	err = errors.Join(err, archive.Close(), compressor.Close())
	return packed.Bytes(), err
}
