package stackfile

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/common/encoding"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/slipway/slipway/internal/backups/kit"
	"github.com/slipway/slipway/internal/testutil/must"
)

func base64Encrypt(secrets []string) (map[string]string, Encryption, error) {
	ciphertexts := map[string]string{}
	for _, secret := range secrets {
		ciphertexts[secret] = base64.StdEncoding.EncodeToString([]byte(secret))
	}
	return ciphertexts, Encryption{EncryptionSalt: "v1:new"}, nil
}

func settingsWith(cluster string) kit.Settings {
	return kit.Settings{Project: project, Config: map[string]json.RawMessage{
		ClusterKey: json.RawMessage(cluster), "vsphere:password": json.RawMessage(`{"secure": "hunter2"}`),
	}}
}

// asPulumiReads returns the cluster that a program gets from a draft's file.
func asPulumiReads(t *testing.T, draft *Draft, path string) (cluster any, file string) {
	t.Helper()
	data, err := draft.Render(path, base64Encrypt)
	must.Succeed(t, err)
	stack, err := workspace.LoadProjectStackBytes(nil, &workspace.Project{Name: project}, data, path, encoding.YAML)
	must.Succeed(t, err)
	texts, err := stack.Config.Decrypt(config.Base64Crypter)
	must.Succeed(t, err)
	if stack.EncryptionSalt != "v1:new" || stack.SecretsProvider != "" || strings.Contains(string(data), "hunter2") {
		t.Errorf("the file is not encrypted anew:\n%s", data)
	}
	return parsed(texts[config.MustParseKey(ClusterKey)]), string(data)
}

func TestAWrittenFileGivesTheSameSettings(t *testing.T) {
	const cluster = `{"name": "no", "kubernetesVersion": "1.30", "files": [{"mode": "0644", "content": SECRET}], "workerPools": {"a": {}},
		"values": {"n": 3, "f": 0.5, "big": 4294967296, "on": true, "t": "true", "e": "", "list": [], "null": "null", "day": "2026-01-02",
		"unset": null, "lines": "a:\n  b\n", "indented": "  a\nb", "hash": "a #b: c"}}`
	for _, path := range []string{"Pulumi.a.yaml", "Pulumi.a.json"} {
		draft, err := DraftOf(settingsWith(strings.Replace(cluster, "SECRET", `{"secure": "k\n"}`, 1)))
		must.Succeed(t, err)
		got, file := asPulumiReads(t, draft, path)
		if want := parsed(strings.Replace(cluster, "SECRET", `"k\n"`, 1)); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %v\nwant %v\nfrom\n%s", got, want, file)
		}
		var report Report
		report.checkSyntax([]byte(file))
		must.Succeed(t, report.Problems.Err())
	}
}

func FuzzATextSurvivesTheFile(f *testing.F) {
	for _, seed := range []string{
		"a\n\n", "\n a", "\n\na", "\ta\nb", " a\nb", "a\r\nb", "a\n\tb", "a \nb", "a\u2028b\n",
		"~", "Null", "é\u0085", "a\x7f", "1e3", "a: b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "hunter2") {
			return
		}
		want := mapping{"files": []any{mapping{"content": text}}}
		config, err := ForBackup("", map[string]Value{ClusterKey: {Text: textOf(want)}})
		must.Succeed(t, err)
		draft, err := DraftOf(kit.Settings{Config: config})
		must.Succeed(t, err)
		if got, file := asPulumiReads(t, draft, "a.yaml"); !reflect.DeepEqual(got, want) {
			t.Errorf("got %q from\n%s", got, file)
		}
	})
}

func TestAFileThatCannotBeDecryptedGetsTheBackupsSecrets(t *testing.T) {
	const file = `secretsprovider: awskms://alias/lost
encryptedkey: AAAA
config:
  vsphere:password: {secure: old}
  cluster:
    # Edited since the backup.
    name: edited
    files:
      - path: /a
        content: {secure: old}
`
	saved := settingsWith(`{"name": "prod", "files": [{"path": "/a", "content": {"secure": "k"}}]}`)
	draft, err := WithSecretsFrom([]byte(file), saved)
	must.Succeed(t, err)
	got, text := asPulumiReads(t, draft, "a.yaml")
	if want := parsed(`{"name": "edited", "files": [{"path": "/a", "content": "k"}]}`); !reflect.DeepEqual(got, want) ||
		!strings.Contains(text, "# Edited since") || strings.Contains(text, "AAAA") {
		t.Errorf("got\n%s", text)
	}

	_, err = WithSecretsFrom([]byte(strings.Replace(file, "/a\n", "/b\n", 1)), saved)
	must.Fail(t, err, "slipway:cluster.files[0].content")
	_, err = WithSecretsFrom([]byte(file), kit.Settings{})
	must.Fail(t, err, "vsphere:password", "pulumi config set --secret")
}
