// Package helmtest makes Helm's records for tests.
package helmtest

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/slipway/slipway/internal/config/spec"
)

// Record is the key "release" of the Secret that Helm writes for one revision of a chart.
func Record(revision int, chart spec.Chart) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	err := json.NewEncoder(writer).Encode(map[string]any{
		"version": revision, "config": chart.Values, "chart": map[string]any{"metadata": map[string]string{"version": chart.Version}},
	})
	err = errors.Join(err, writer.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}
