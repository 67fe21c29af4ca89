package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns a way to fetch a URL from a new server, trusting only its certificate.
func serve(t *testing.T, cilium string) func(url string) []byte {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	certificate, err := Serve(listener, cilium)
	check(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, listener.Addr().String())
		},
	}}
	return func(url string) []byte {
		response, err := client.Get(url)
		check(t, err)
		defer func() { _ = response.Body.Close() }()
		if response.StatusCode != http.StatusOK {
			t.Fatalf("%s: %s", url, response.Status)
		}
		body, err := io.ReadAll(response.Body)
		check(t, err)
		return body
	}
}

func TestEachVersionInAnIndexCanBeFetched(t *testing.T) {
	get := serve(t, t.TempDir())
	for _, want := range []struct {
		url, chart string
		versions   []string
	}{
		{"https://flannel-io.github.io/flannel/", "flannel", FlannelVersions},
		{"https://kubernetes-sigs.github.io/metrics-server/", "metrics-server", []string{"3.13.1"}},
	} {
		var listing index
		check(t, yaml.Unmarshal(get(want.url+"index.yaml"), &listing))
		var versions []string
		for _, entry := range listing.Entries[want.chart] {
			archive := get(want.url + entry.URLs[0])
			if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); sum != entry.Digest {
				t.Errorf("%s has the digest %s, and the index says %s", entry.URLs[0], sum, entry.Digest)
			}
			var chart metadata
			check(t, yaml.Unmarshal(fileIn(t, archive, want.chart+"/Chart.yaml"), &chart))
			versions = append(versions, chart.Version)
		}
		if !slices.Equal(versions, want.versions) {
			t.Errorf("%s has %v, want %v", want.url, versions, want.versions)
		}
	}
}

func fileIn(t *testing.T, archive []byte, name string) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	check(t, err)
	for entries := tar.NewReader(unzipped); ; {
		header, err := entries.Next()
		check(t, err)
		if header.Name == name {
			content, err := io.ReadAll(entries)
			check(t, err)
			return content
		}
	}
}
