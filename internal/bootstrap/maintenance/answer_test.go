package maintenance

import (
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
)

func zip(t *testing.T, plain []byte) []byte {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write(plain)
	must.Succeed(t, errors.Join(err, zipper.Close()))
	return zipped.Bytes()
}

func TestAnAnswerThatUnpacksToTooMuchIsRefused(t *testing.T) {
	if _, err := unpackAnswer(zip(t, append([]byte("0 \n"), make([]byte, maxAnswer)...))); !errors.Is(err, ErrAnswerTooLarge) {
		t.Errorf("got %v", err)
	}
}

// Whoever is root on a node can sign anything as that node.
func FuzzAnswer(f *testing.F) {
	agent, err := NewAgent(pki.Identity{ID: "id", SecretsKey: []byte("key")}, "prod-cp-0-g1", "first")
	if err != nil {
		f.Fatal(err)
	}
	exchange, err := agent.NewExchange(Request{Verb: Remove})
	if err != nil {
		f.Fatal(err)
	}
	status := strings.Join([]string{"slipway-status-1", agent.id, "answered", exchange.asker, exchange.asker, "1", strings.Repeat("0", 64)}, " ")
	f.Add([]byte(status+"\n"), []byte("0 \nhello"))
	f.Add([]byte(status), []byte("1 G1sySg==\n"))
	f.Add([]byte(nil), []byte("Salted__"))
	f.Fuzz(func(t *testing.T, message, data []byte) {
		signed := base64.StdEncoding.EncodeToString(slices.Concat(ed25519.Sign(agent.nodeKey, message), message))
		guestinfo := map[string]string{StatusKey: signed, partKey(1): string(data)}
		status := exchange.Status(guestinfo)
		if status.parts > maxParts || strings.ContainsAny(string(status.Challenge), " \n") {
			t.Errorf("got %+v", status)
		}
		// Only a panic would be wrong.
		_, _ = exchange.Answer(status, guestinfo)
		_, _ = exchange.Run(status.Challenge)
		_, _ = decrypt(nil, "answer", data)
		if _, err := unpackAnswer(zip(t, data)); err != nil && err.Error() != guest.Printable(err.Error()) {
			t.Errorf("the error is %q", err)
		}
		logs, _ := ReadLogs(data, []string{"kubelet"})
		if text := logs.Text["kubelet"]; len(logs.Text) > 1 || text != guest.Printable(text) {
			t.Errorf("the logs are %q", logs.Text)
		}
	})
}
