package archive

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "key")
	must.Succeed(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func sshKeys(t *testing.T) (public, private, locked string) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	must.Succeed(t, err)
	parsed, err := ssh.NewPublicKey(publicKey)
	must.Succeed(t, err)
	open, err := ssh.MarshalPrivateKey(privateKey, "")
	must.Succeed(t, err)
	closed, err := ssh.MarshalPrivateKeyWithPassphrase(privateKey, "", []byte("passphrase"))
	must.Succeed(t, err)
	return string(ssh.MarshalAuthorizedKey(parsed)), string(pem.EncodeToMemory(open)), string(pem.EncodeToMemory(closed))
}

func TestKeysOpenABackupHoweverTheyWereSaved(t *testing.T) {
	classic, err := age.GenerateX25519Identity()
	must.Succeed(t, err)
	hybrid, err := age.GenerateHybridIdentity()
	must.Succeed(t, err)
	sshPublic, sshPrivate, _ := sshKeys(t)
	for public, private := range map[string]string{
		classic.Recipient().String(): "# created: today\n" + classic.String() + "\n",
		hybrid.Recipient().String():  hybrid.String() + "\n",
		sshPublic:                    sshPrivate,
	} {
		recipient, err := spec.ParseRecipient(public)
		must.Succeed(t, err)
		var file bytes.Buffer
		must.Succeed(t, Write(&file, []age.Recipient{recipient}, goldenManifest, goldenKit, func() io.Reader { return strings.NewReader("") }))
		windows := strings.ReplaceAll(private, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		must.Succeed(t, err)
		for how, text := range map[string]string{
			"as it was made":      private,
			"by Notepad":          "\ufeff" + windows,
			"by PowerShell":       utf16,
			"with no last break":  strings.TrimSpace(private),
			"indented":            "\n  " + strings.ReplaceAll(private, "\n", " \n  "),
			"with standard error": "Public key: " + strings.TrimSpace(public) + "\n" + private,
		} {
			identities, err := ReadIdentities(saved(t, text))
			if err == nil {
				_, _, err = readAll(bytes.NewReader(file.Bytes()), identities)
			}
			if err != nil {
				t.Errorf("the key for %.12s, saved %s: %v", public, how, err)
			}
		}
	}
}

func TestAFileThatIsNoKeyIsNamedAndNotShown(t *testing.T) {
	key, err := age.GenerateX25519Identity()
	must.Succeed(t, err)
	sshPublic, sshPrivate, locked := sshKeys(t)
	for path, want := range map[string]string{
		saved(t, ""):                                     "holds no private key",
		saved(t, key.String()[:70]):                      "cut short",
		saved(t, key.Recipient().String()):               "holds a public key",
		saved(t, sshPublic):                              "holds a public key",
		saved(t, locked):                                 "has a passphrase",
		saved(t, sshPrivate[:200]):                       "not a whole SSH private key",
		saved(t, "AGE-PLUGIN-YUBIKEY-1QQQ"):              "age plugin",
		saved(t, strings.Repeat("#", maxIdentityFile+1)): "too large",
		"testdata/format1.tar.age":                       "is itself encrypted",
		"testdata/absent":                                "cannot be read",
		key.String():                                     "in place of its file",
	} {
		_, err := ReadIdentities(path)
		must.Fail(t, err, want)
		if strings.Contains(err.Error(), key.String()[20:40]) {
			t.Errorf("the key is shown: %v", err)
		}
	}
}

func FuzzParseIdentities(f *testing.F) {
	f.Add([]byte("\xff\xfe#\x00\n\x00AGE-SECRET-KEY-1"))
	f.Add([]byte("-----BEGIN OPENSSH PRIVATE KEY-----\n-----END OPENSSH PRIVATE KEY-----\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if identities, err := parseIdentities(data); (err == nil) == (len(identities) == 0) {
			t.Errorf("got %d keys and %v", len(identities), err)
		}
	})
}
