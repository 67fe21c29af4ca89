package policy

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// deepest covers an encoded key in an encoded file in encoded user data.
	deepest = 4
	// maxInflated is far more than guestinfo carries.
	maxInflated = 8 << 20
	// shortestPassword keeps a password that is a common word from being found everywhere.
	shortestPassword = 8
)

var (
	secretForms = []struct {
		kind string
		form *regexp.Regexp
	}{
		{"a private key", regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)},
		{"kubeadm's certificate key", regexp.MustCompile(`certificate(?:-k|K)ey\W+[0-9a-f]{64}`)},
		{"a bearer token", regexp.MustCompile(`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`)},
		{"an AWS access key", regexp.MustCompile(`\bA[KS]IA[A-Z2-7]{16}\b`)},
	}
	// dottedWord is matched whole, so that no part of a longer host name is taken for a token.
	dottedWord     = regexp.MustCompile(`[\w-]+(?:\.[\w-]+)+`)
	bootstrapToken = regexp.MustCompile(`^[a-z0-9]{6}\.[a-z0-9]{16}$`)

	base64Run = regexp.MustCompile(`(?:[A-Za-z0-9+/]{60,}\r?\n[ \t]*)+[A-Za-z0-9+/]*|[A-Za-z0-9+/]{11,}`)
	dataURL   = regexp.MustCompile(`data:[^,\s"]*,([^\s"]*%[^\s"]*)`)
)

// secretIn names the kind of the first secret in text, or gives "".
func (s stack) secretIn(text string) string {
	for _, layer := range layersOf(text, deepest) {
		for _, secret := range secretForms {
			if secret.form.MatchString(layer) {
				return secret.kind
			}
		}
		if slices.ContainsFunc(dottedWord.FindAllString(layer, -1), isBootstrapToken) {
			return "a bootstrap token"
		}
		if s.hasPassword(layer) {
			return "vCenter's password"
		}
	}
	return ""
}

// isBootstrapToken wants a digit, which few host names and nearly all tokens have.
func isBootstrapToken(word string) bool {
	return bootstrapToken.MatchString(word) && strings.ContainsAny(word, "0123456789")
}

func (s stack) hasPassword(text string) bool {
	return slices.ContainsFunc(s.passwords, func(password string) bool {
		return len(password) >= shortestPassword && strings.Contains(text, password)
	})
}

// layersOf lists text, and all that it holds in the encodings of cloud-init and Ignition. A run may end in
// something else than it began with, so what was decoded before an error counts.
func layersOf(text string, depth int) []string {
	layers := []string{text}
	if depth == 0 {
		return layers
	}
	for _, run := range base64Run.FindAllString(text, -1) {
		data, _ := base64.RawStdEncoding.DecodeString(strings.Join(strings.Fields(run), ""))
		if zipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, _ = io.ReadAll(io.LimitReader(zipped, maxInflated))
		}
		layers = append(layers, layersOf(string(data), depth-1)...)
	}
	for _, match := range dataURL.FindAllStringSubmatch(text, -1) {
		if data, err := url.PathUnescape(match[1]); err == nil {
			layers = append(layers, layersOf(data, depth-1)...)
		}
	}
	return layers
}
