package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The statuses of a revision that Slipway tells apart. The others are pending too.
const (
	PendingUpgrade = "pending-upgrade"
	Deployed       = "deployed"
	Failed         = "failed"
	Superseded     = "superseded"
	Uninstalling   = "uninstalling"
	Uninstalled    = "uninstalled"
)

// PlaceholderLabel is on the Secret of a Placeholder.
const PlaceholderLabel = "slipway/placeholder"

// maxRecord is far more than the largest Secret unpacks to.
const maxRecord = 256 << 20

// Record is one revision of a release, with all that Helm has written in it.
type Record map[string]json.RawMessage

// Unpack reads the key "release" of one of Helm's Secrets.
func Unpack(data []byte) (record Record, err error) {
	if err := unpack(data, &record); err != nil {
		return nil, err
	}
	if record == nil {
		return nil, errors.New("it holds no release")
	}
	return record, nil
}

func unpack[T any](data []byte, into *T) error {
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(text, maxRecord)).Decode(into)
}

// Pack reverses Unpack.
func (r Record) Pack() ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(writer).Encode(r), writer.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}

// Placeholder stands for a record that is gone, without which Helm neither upgrades nor uninstalls. It has no status yet.
func Placeholder(namespace, name string, revision int) (Record, error) {
	record := Record{"chart": json.RawMessage(`{"metadata":{}}`), "info": json.RawMessage(`{}`)}
	return record, errors.Join(set(record, "namespace", namespace), set(record, "name", name), set(record, "version", revision))
}

// SetStatus ends the revision's operation, with the words that `helm history` shows.
func (r Record) SetStatus(status, description string) error {
	info := Record{}
	if err := json.Unmarshal(r["info"], &info); err != nil || info == nil {
		return errors.New("the release has no status")
	}
	return errors.Join(set(info, "status", status), set(info, "description", description), set(r, "info", info))
}

// Manifest is the YAML of the objects that Helm has made, and would delete.
func (r Record) Manifest() (manifest string, err error) {
	if text, ok := r["manifest"]; ok {
		err = json.Unmarshal(text, &manifest)
	}
	return manifest, err
}

// SetObjects makes them the record's manifest.
func (r Record) SetObjects(objects []unstructured.Unstructured) error {
	manifest, err := Render(objects)
	if err != nil {
		return err
	}
	return set(r, "manifest", manifest)
}

func set[T any](r Record, key string, value T) (err error) {
	r[key], err = json.Marshal(value)
	return err
}
