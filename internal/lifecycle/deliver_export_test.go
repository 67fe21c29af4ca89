package lifecycle

import "testing"

// SkipCompression has a test's payloads rendered in full and then cut short, since gzip would take a quarter of the model's time.
func SkipCompression(t *testing.T) {
	original := compress
	compress = func(archive []byte) ([]byte, error) { return archive[:512], nil }
	t.Cleanup(func() { compress = original })
}
