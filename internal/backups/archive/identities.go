package archive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxIdentityFile = 1 << 20

// ReadIdentities reads a file of age's private keys, or an SSH private key. Its errors show nothing of the content.
func ReadIdentities(path string) ([]age.Identity, error) {
	if upper := strings.ToUpper(path); strings.Contains(upper, "AGE-SECRET-KEY-") || strings.Contains(upper, "PRIVATE KEY--") {
		return nil, errors.New("a private key was given in place of its file; save it to a file, and name that")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the key cannot be read: %w", err)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxIdentityFile+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("the key cannot be read: %w", err)
	}
	identities, err := parseIdentities(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return identities, nil
}

func parseIdentities(data []byte) ([]age.Identity, error) {
	const remedy = "name the file that `age-keygen` wrote, whose key starts with AGE-SECRET-KEY-"
	if len(data) > maxIdentityFile {
		return nil, errors.New("is too large to be a key; " + remedy)
	}
	// Windows PowerShell saves a command's output as UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errors.New("is not text; " + remedy)
	}
	text := keyLines(data)
	switch {
	case strings.HasPrefix(text, ageHeader) || strings.HasPrefix(text, armor.Header):
		return nil, errors.New("is itself encrypted; if it is a key with a passphrase, decrypt it with `age -d`, and name the result")
	case strings.HasPrefix(text, "-----BEGIN"):
		return parseSSHIdentity(text)
	case strings.HasPrefix(text, "age1") || strings.HasPrefix(text, "ssh-"):
		return nil, errors.New("holds a public key, and only the private one opens a backup; " + remedy)
	case strings.HasPrefix(text, "AGE-PLUGIN-"):
		return nil, errors.New("is the key of an age plugin, which Slipway does not run; " + remedy)
	}
	identities, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return nil, errors.New("holds no private key, or one that is mistyped or cut short; " + remedy)
	}
	return identities, nil
}

// keyLines drops indentation, comments, and the line that age-keygen prints beside the key.
func keyLines(data []byte) string {
	var text strings.Builder
	for line := range bytes.Lines(data) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' && !bytes.HasPrefix(line, []byte("Public key:")) {
			text.Write(line)
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func parseSSHIdentity(text string) ([]age.Identity, error) {
	identity, err := agessh.ParseIdentity([]byte(text))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return nil, errors.New("has a passphrase; take it off a copy with `ssh-keygen -p -f COPY`, and name the copy")
	} else if err != nil {
		return nil, errors.New("is not a whole SSH private key of a type that age takes, which are ed25519 and RSA")
	}
	return []age.Identity{identity}, nil
}
