// Package ova reads an OVA in one pass, from a file or a web server, so that it needs no room on disk.
package ova

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// MaxDescriptor is more than any descriptor takes, licence texts included.
const MaxDescriptor = 8 << 20

// Archive is an open OVA. Its errors are spec.Problems without a field.
type Archive struct {
	io.Closer
	// Descriptor is the OVF document, which comes first.
	Descriptor []byte

	stream io.Reader
	files  *tar.Reader
	sum    hash.Hash
	want   string
}

// Open reads as far as the descriptor. A web server may have its certificate from one of the authorities.
func Open(ctx context.Context, image spec.Image, authorities []string) (*Archive, error) {
	source, err := open(ctx, image, authorities)
	if err != nil {
		return nil, spec.Problem{
			Message: "cannot be read: " + withoutSource(err).Error(),
			Remedy:  "give a path from the project's root, or a URL that this machine can reach",
		}
	}
	a := &Archive{Closer: source, sum: sha256.New(), want: image.SHA256}
	a.stream = io.TeeReader(source, a.sum)
	a.files = tar.NewReader(a.stream)
	if first, err := a.files.Next(); err == nil && strings.EqualFold(path.Ext(first.Name), ".ovf") && first.Size <= MaxDescriptor {
		a.Descriptor, err = io.ReadAll(a.files)
		if err == nil {
			return a, nil
		}
	}
	_ = source.Close()
	return nil, spec.Problem{Message: "is not an OVA", Remedy: "give a tar archive whose first file is the .ovf, not compressed"}
}

// withoutSource drops the URL, which may be signed, or the path.
func withoutSource(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

func open(ctx context.Context, image spec.Image, authorities []string) (io.ReadCloser, error) {
	if !image.IsRemote() {
		return os.Open(image.OVA)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	for _, authority := range authorities {
		roots.AppendCertsFromPEM([]byte(authority))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig.RootCAs = roots
	transport.DisableKeepAlives = true
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != "https" && image.SHA256 == "" {
			return errors.New("it leads to plain http, which needs sha256 set beside it")
		}
		// The client would tell the next server the last URL, signature and all.
		next.Header.Del("Referer")
		if len(via) > 10 {
			return errors.New("it is redirected without end")
		}
		return nil
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, image.OVA, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New("the server answers "+response.Status), response.Body.Close())
	}
	return response.Body, nil
}

// Each passes the remaining files to take, and then verifies the archive's checksum, if it has one.
func (a *Archive) Each(take func(name string, size int64, content io.Reader) error) error {
	for {
		header, err := a.files.Next()
		if errors.Is(err, io.EOF) {
			return a.verify()
		}
		if err != nil {
			return damaged(err)
		}
		if err := take(path.Clean(header.Name), header.Size, a.files); err != nil {
			return err
		}
	}
}

func (a *Archive) verify() error {
	if _, err := io.Copy(io.Discard, a.stream); err != nil {
		return damaged(err)
	}
	if have := hex.EncodeToString(a.sum.Sum(nil)); a.want != "" && !strings.EqualFold(have, a.want) {
		return spec.Problem{
			Message: fmt.Sprintf("has the checksum %s, not %s", have, a.want),
			Remedy:  "get the file again from its publisher, or correct sha256",
		}
	}
	return nil
}

func damaged(err error) error {
	return spec.Problem{Message: "cannot be read to its end: " + err.Error(), Remedy: "try again, or get the file anew"}
}
