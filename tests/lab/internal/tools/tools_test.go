package tools

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDownloadChecksTheSum(t *testing.T) {
	sum := fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte("program")))
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"good": {Data: []byte("program")}, "good.sha256": {Data: sum},
		"bad": {Data: []byte("changed")}, "bad.sha256": {Data: sum},
		"unsummed": {Data: []byte("program")},
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "program")

	if err := download(t.Context(), server.URL+"/good", path); err != nil || !executable(path) {
		t.Errorf("good: error %v, executable = %t", err, executable(path))
	}
	for name, want := range map[string]string{"bad": "checksum", "unsummed": "404"} {
		if err := download(t.Context(), server.URL+"/"+name, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, want)
		}
	}
}

func TestInstalledProgramsComeFirst(t *testing.T) {
	root := t.TempDir()
	want := map[string]string{
		"pulumi":                     "path/pulumi",
		"pulumi-language-go":         "home/bin/pulumi-language-go",
		"pulumi-resource-vsphere":    "path/pulumi-resource-vsphere",
		"pulumi-resource-kubernetes": "home/plugins/resource-kubernetes-v4.34.2/pulumi-resource-kubernetes",
	}
	outranked := "home/plugins/resource-vsphere-v4.17.0/pulumi-resource-vsphere"
	for _, name := range append(slices.Collect(maps.Values(want)), outranked) {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	search := Search{Path: []string{filepath.Join(root, "path")}, PulumiHome: filepath.Join(root, "home")}
	programs, err := Workshop{Checkout: root}.Pulumi(t.Context(), search, true)
	if err != nil || len(programs) != len(want) {
		t.Fatalf("got %v, %v", programs, err)
	}
	for _, p := range programs {
		if p.Origin != Official || p.Path != filepath.Join(root, want[p.Name]) {
			t.Errorf("got %+v, want the official %s", p, want[p.Name])
		}
	}
}
