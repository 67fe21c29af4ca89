package guest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
)

var encode = base64.StdEncoding.EncodeToString

var readings = map[string]struct {
	guestinfo map[string]string
	want      Report
}{
	"nothing yet": {nil, Report{}},
	"booted": {
		map[string]string{statusKey: "boot waiting", publicKeyKey: encode([]byte{1, 2}), kubeadmKey: "v1.34.3\n"},
		Report{ID: BootID, State: Waiting, PublicKey: []byte{1, 2}, Kubeadm: "v1.34.3"},
	},
	"restoring": {
		map[string]string{statusKey: "A1 running receive-snapshot", payloadKey: "A1 AAAA", batchKey: "3 8", transferKey: "T1 guestinfo 2"},
		Report{ID: "A1", State: Running, Stage: "receive-snapshot", Pending: "A1", Batch: 3, Transfer: Transfer{"T1", ThroughGuestinfo, 2}},
	},
	"no stage yet": {map[string]string{statusKey: "A1 running "}, Report{ID: "A1", State: Running}},
	"escape sequences": {
		map[string]string{statusKey: "A1 failed", logKey: encode([]byte("a\x1b[2J\r\n\tb\u202e\n")), kubeadmKey: "\av1"},
		Report{ID: "A1", State: Failed, Log: "a[2J\n\tb", Kubeadm: "v1"},
	},
	"malformed": {
		map[string]string{statusKey: "A1 finished", publicKeyKey: "AAAA?", logKey: "AAAA?", transferKey: "T1 bucket -1", batchKey: "99999999999 1"},
		Report{},
	},
	"a status with more": {map[string]string{statusKey: "A1 done\nA2 failed"}, Report{}},
}

func TestRead(t *testing.T) {
	for name, test := range readings {
		if got := Read(test.guestinfo); !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range readings {
		f.Add(seed.guestinfo[statusKey], seed.guestinfo[kubeadmKey], seed.guestinfo[transferKey], []byte(seed.want.Log+"\x1b"))
	}
	f.Fuzz(func(t *testing.T, status, text, count string, log []byte) {
		got := Read(map[string]string{
			statusKey: status, kubeadmKey: text, publicKeyKey: text, conflictsKey: text, transferKey: count, logKey: encode(log),
		})
		if strings.ContainsFunc(got.ID+got.Stage+got.Kubeadm+got.Log+fmt.Sprint(got.Conflicts), func(r rune) bool {
			return unicode.IsControl(r) && r != '\n' && r != '\t'
		}) {
			t.Errorf("a control character would reach the terminal: %#v", got)
		}
		known := slices.Contains([]State{Waiting, Running, Failed, Done}, got.State)
		if known != (got.ID != "") || got.Transfer.Count < 0 || got.PublicKey != nil && len(got.PublicKey) == 0 {
			t.Errorf("got %#v", got)
		}
	})
}

func open(t *testing.T, text string) []byte {
	t.Helper()
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	data, err := envelopetest.SharedKey().Open(t, sealed)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAPayloadIsSealedUnlessThereIsNoKey(t *testing.T) {
	archive := []byte("archive")
	plainID, plain, err := Payload(archive, nil)
	if err != nil || plain[payloadKey] != plainID+" "+encode(archive) {
		t.Errorf("got %v, %v", plain, err)
	}
	id, sealed, err := Payload(archive, envelopetest.SharedKey().Public)
	if err != nil || id == plainID || Read(sealed).Pending != id {
		t.Fatalf("got %s after %s, %v", id, plainID, err)
	}
	if got := open(t, strings.TrimPrefix(sealed[payloadKey], id+" ")); !bytes.Equal(got, archive) {
		t.Errorf("opened %q", got)
	}
}

func TestADamagedKeyDoesNotMakeThePayloadPlain(t *testing.T) {
	for _, key := range [][]byte{{}, {1, 2}} {
		if _, values, err := Payload([]byte("archive"), key); err == nil {
			t.Errorf("%v: got %v", key, values)
		}
	}
}

func TestAPayloadTooLargeForGuestinfoIsRefused(t *testing.T) {
	if _, _, err := Payload(make([]byte, 96<<10), nil); err == nil || !strings.Contains(err.Error(), "guestinfo carries") {
		t.Errorf("got %v", err)
	}
}

func TestAFullBatchFitsInTheKeysThatAreErased(t *testing.T) {
	piece := bytes.Repeat([]byte("0123456"), BatchSize)[:BatchSize]
	values, err := Batch{Transfer: "T1", Number: 5, Data: piece}.Guestinfo(envelopetest.SharedKey().Public)
	if err != nil {
		t.Fatal(err)
	}
	for key, value := range values {
		if blank, erased := Erasure()[key]; !erased || blank != "" || len(value) >= 64<<10 {
			t.Errorf("%s takes %d bytes; erased: %t", key, len(value), erased)
		}
	}
	var text string
	for n := range maxParts {
		text += values[partKey(n+1)]
	}
	if !strings.HasPrefix(values[batchKey], "5 8 ") || !bytes.Equal(open(t, text), piece) {
		t.Errorf("the batch %q does not give the piece back", values[batchKey])
	}
}

func TestErasureRemovesThePayload(t *testing.T) {
	if value, erased := Erasure()[payloadKey]; !erased || value != "" {
		t.Errorf("got %v", Erasure())
	}
}

func TestOnlyAnAddressWithAMACAddressIsAConflict(t *testing.T) {
	got := Conflicts(map[string]string{
		conflictsKey: "10.20.0.20=00:50:56:AA:BB:CC fd00::1=02:00:00:00:00:01 10.20.0.21= x=02:00:00:00:00:01 fe80::1%\x1b=02:00:00:00:00:01",
	})
	if text := fmt.Sprint(got); text != "map[10.20.0.20:00:50:56:aa:bb:cc fd00::1:02:00:00:00:00:01]" {
		t.Errorf("got %s", text)
	}
}
