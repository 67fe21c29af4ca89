// Package charts has the lab's Helm charts, and serves each under the URL of the chart that it stands in for.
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
	return hosts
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

func (r repository) releases() ([]metadata, error) {
	var chart metadata
	source, err := files.ReadFile(path.Join(r.chart, "Chart.yaml"))
	if err := errors.Join(err, yaml.Unmarshal(source, &chart)); err != nil {
		return nil, err
	}
	if len(r.versions) == 0 {
		return []metadata{chart}, nil
	}
	var releases []metadata
	for _, version := range r.versions {
		chart.Version, chart.AppVersion = version, version
		releases = append(releases, chart)
	}
	return releases, nil
}

// publish adds the repository's index and archives to mux.
func (r repository) publish(mux *http.ServeMux) error {
	serve := func(name string, content []byte) {
		mux.HandleFunc("GET "+r.host+path.Join(r.path, name), func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write(content) // the client sees the failure
		})
	}
	releases, err := r.releases()
	if err != nil {
		return err
	}
	for i, release := range releases {
		archive, err := pack(release)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s-%s.tgz", release.Name, release.Version)
		releases[i].URLs, releases[i].Digest = []string{name}, fmt.Sprintf("%x", sha256.Sum256(archive))
		serve(name, archive)
	}
	listing, err := yaml.Marshal(index{APIVersion: "v1", Entries: map[string][]metadata{r.chart: releases}})
	serve("index.yaml", listing)
	return err
}

// pack does what "helm package" does.
func pack(release metadata) ([]byte, error) {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	err := fs.WalkDir(files, release.Name, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		if entry.Name() == "Chart.yaml" {
			content, err = yaml.Marshal(release)
		}
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			return err
		}
		_, err = archive.Write(content)
		return err
	})
	err = errors.Join(err, archive.Close(), compressor.Close())
	return packed.Bytes(), err
}
