package harness

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/provider/state"
	"github.com/slipway/slipway/internal/testutil/must"
)

// Confidential is in each secret setting that a test makes up.
const Confidential = "Mauve-Heron-41"

var (
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{24,}={0,2}`)
	// secretShapes are a private key and a bootstrap token.
	secretShapes = regexp.MustCompile(`PRIVATE KEY|\b[a-z0-9]{6}\.[a-z0-9]{16}\b`)
)

// FindSecret looks through any layers of base64 and gzip, and returns what it finds.
func FindSecret(data []byte, known []string) string {
	return search(data, func(layer []byte) string {
		if found := secretShapes.Find(layer); found != nil {
			return string(found)
		}
		return firstOf(known, layer)
	})
}

// Holds is FindSecret for one text, in data that may hold other secrets.
func Holds(data []byte, text string) bool {
	return search(data, func(layer []byte) string { return firstOf([]string{text}, layer) }) != ""
}

func firstOf(texts []string, data []byte) string {
	for _, text := range texts {
		if bytes.Contains(data, []byte(text)) {
			return text
		}
	}
	return ""
}

func search(data []byte, find func(layer []byte) string) string {
	if found := find(data); found != "" {
		return found
	}
	var layers [][]byte
	if zipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		// What could be read is worth a look even if the rest is damaged.
		plain, _ := io.ReadAll(zipped)
		layers = append(layers, plain)
	}
	for _, text := range base64Run.FindAll(data, -1) {
		if plain, err := base64.StdEncoding.DecodeString(string(text)); err == nil {
			layers = append(layers, plain)
		}
	}
	for _, layer := range layers {
		if found := search(layer, find); found != "" {
			return found
		}
	}
	return ""
}

// KnownSecrets lists the cluster's keys, vCenter's password and [Confidential].
func (s *Stack) KnownSecrets(t *testing.T) []string {
	t.Helper()
	cluster, err := state.Find(Decode[struct{ Deployment json.RawMessage }](t, s.Export(t, "--show-secrets")).Deployment, "")
	must.Succeed(t, err)
	id := cluster.Identity
	secrets := []string{Confidential, os.Getenv("VSPHERE_PASSWORD"), string(id.SecretsKey), base64.StdEncoding.EncodeToString(id.SecretsKey)}
	for _, key := range []string{id.Kubernetes.Key, id.Etcd.Key, id.FrontProxy.Key, id.ServiceAccount.Key} {
		// A line from the private part, in case the armour was cut off.
		lines := strings.Split(key, "\n")
		secrets = append(secrets, lines[len(lines)-4])
	}
	return secrets
}

// LeaksInGuestinfo returns the keys under which a secret could ever be read.
func (s *Stack) LeaksInGuestinfo(t *testing.T) (keys []string) {
	t.Helper()
	known, payloads := s.KnownSecrets(t), 0
	for _, write := range GuestinfoHistory(t, s.Name) {
		if write.Key == "guestinfo.slipway.payload" && write.Value != "" {
			payloads++
		}
		if FindSecret([]byte(write.Value), known) != "" {
			keys = append(keys, write.VM+" "+write.Key)
		}
	}
	if payloads < len(VMs(t)) {
		t.Fatalf("the lab recorded only %d payloads", payloads)
	}
	return keys
}

// MustNotLeakToOperator checks all that Pulumi printed and every file of its backend, history included.
func (s *Stack) MustNotLeakToOperator(t *testing.T) {
	t.Helper()
	known := s.KnownSecrets(t)
	if FindSecret(s.Export(t, "--show-secrets"), known) == "" {
		t.Fatal("the search does not find the secrets even in a decrypted state")
	}
	if found := FindSecret(s.Log.Bytes(), known); found != "" {
		t.Errorf("Pulumi printed %q", found)
	}
	backend, files := os.DirFS(BackendDir()), 0
	must.Succeed(t, fs.WalkDir(backend, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.Contains(path, s.StackName) {
			return err
		}
		data, err := fs.ReadFile(backend, path)
		files++
		if FindSecret(data, known) != "" {
			t.Errorf("%s holds %q in clear", path, FindSecret(data, known))
		}
		return err
	}))
	if files == 0 {
		t.Fatal("the backend has no file of this stack")
	}
}
