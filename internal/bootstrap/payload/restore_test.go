package payload

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/bootstrap/envelope/envelopetest"
	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/bootstrap/guest/guesttest"
	"github.com/slipway/slipway/internal/bootstrap/transfer"
	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/testutil/must"
)

// offered is a snapshot and what a payload says of it.
type offered struct {
	Snapshot
	plain, encrypted []byte
}

func opener(data []byte) transfer.Opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

func offer(t *testing.T, plain []byte) *offered {
	t.Helper()
	key := transfer.NewKey()
	from, err := key.Encrypted(opener(plain))()
	must.Succeed(t, err)
	encrypted, err := io.ReadAll(from)
	must.Succeed(t, err)
	return &offered{plain: plain, encrypted: encrypted, Snapshot: Snapshot{
		TransferID: rand.Text(), Bytes: int64(len(plain)), SHA256: fmt.Sprintf("%x", sha256.Sum256(plain)), Password: key.Password,
	}}
}

// incompressible takes a full batch and a short one.
func incompressible() []byte {
	data := make([]byte, guest.BatchSize+1000)
	_, _ = rand.Read(data) // It never fails.
	return data
}

func (o *offered) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(o.encrypted))
}

func (o *offered) serveFromProvider(t *testing.T) {
	t.Helper()
	listener, err := transfer.ListenToward(netip.MustParseAddr("127.0.0.1"))
	must.Succeed(t, err)
	server := transfer.Serve(listener, o.Bytes+transfer.Overhead, opener(o.encrypted))
	t.Cleanup(func() { _ = server.Close() })
	o.ProviderURL = server.URL
}

// serveFromBucket uses HTTPS with a private authority, and a URL with what curl could take for a pattern.
func (o *offered) serveFromBucket(t *testing.T, handler http.HandlerFunc) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	o.BucketURL = server.URL + "/restore/a?X-Amz-Signature=[1-2]&b={c}"
	o.BucketCA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func (n node) startRestore(o *offered) *guesttest.Process {
	n.t.Helper()
	n.CanRestore()
	r := request(n.t, initNode, spec.EndpointExternal)
	r.Snapshot = &o.Snapshot
	return n.start(r)
}

func (n node) sendBatches(transferID string, snapshot []byte) {
	n.t.Helper()
	for batches := transfer.NewBatches(transferID, bytes.NewReader(snapshot)); !batches.Current.Last; {
		n.awaitBatch(transferID, batches.Current.Number)
		must.Succeed(n.t, batches.Next())
		values, err := batches.Current.Guestinfo(envelopetest.SharedKey().Public)
		must.Succeed(n.t, err)
		n.Set(values)
	}
}

func (n node) awaitBatch(transferID string, number int) {
	n.t.Helper()
	want := guest.Transfer{ID: transferID, Route: guest.ThroughGuestinfo, Count: int64(number)}
	n.Await(func(r guest.Report) bool { return r.Transfer == want })
}

// restore feeds a snapshot through guestinfo to a control plane that expects sumOf.
func (n node) restore(snapshot, sumOf []byte) *guesttest.Process {
	n.t.Helper()
	o := offer(n.t, sumOf)
	process := n.startRestore(o)
	n.sendBatches(o.TransferID, snapshot)
	return process
}

func (n node) expectRestored(p *guesttest.Process, snapshot []byte) {
	n.t.Helper()
	n.expectSuccess(p)
	n.expectActions("snapshot", "init")
	if n.Read("restored") != string(snapshot) || n.Has("state/snapshot") || n.Has("state/snapshot.part") {
		n.t.Error("the snapshot was changed on its way, or left on the disk")
	}
}

func TestASnapshotArrivesWholeAndIsRestoredBeforeInit(t *testing.T) {
	n, snapshot := newNode(t), incompressible()
	n.expectRestored(n.restore(snapshot, snapshot), snapshot)
	if calls := n.Calls("etcdutl"); len(calls) != 1 || !strings.Contains(calls[0], "--initial-cluster prod-cp-0-g1=https://10.20.0.20:2380") {
		t.Errorf("got %q", calls)
	}
}

func TestADamagedSnapshotStartsNoCluster(t *testing.T) {
	n := newNode(t)
	n.expectFailure(n.restore([]byte("what was sent"), []byte("what was kept")), "damaged on its way")
	n.expectActions()
}

func TestADownloadFromTheProviderGoesPastTheProxy(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the proxy was asked") }))
	defer proxy.Close()
	n, o := newNode(t), offer(t, incompressible())
	o.serveFromProvider(t)
	n.Write("work/proxy.env", "http_proxy="+proxy.URL+"\n")
	n.expectRestored(n.startRestore(o), o.plain)
}

func TestADownloadThatBreaksOffResumesOrStartsAgain(t *testing.T) {
	const cut = 100000
	resume := "bytes=" + strconv.Itoa(cut) + "-"
	for name, test := range map[string]struct {
		ranges bool
		want   []string
	}{"resumes": {true, []string{"", resume}}, "starts again": {false, []string{"", resume, ""}}} {
		t.Run(name, func(t *testing.T) {
			n, o := newNode(t), offer(t, incompressible())
			var mu sync.Mutex
			var asked []string
			o.serveFromBucket(t, func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				asked = append(asked, r.Header.Get("Range"))
				if len(asked) == 1 {
					w.Header().Set("Content-Length", strconv.Itoa(len(o.encrypted)))
					_, _ = w.Write(o.encrypted[:cut])
					return
				}
				if !test.ranges {
					r.Header.Del("Range")
				}
				o.ServeHTTP(w, r)
			})
			n.expectRestored(n.startRestore(o), o.plain)
			mu.Lock()
			defer mu.Unlock()
			if !slices.Equal(asked, test.want) {
				t.Errorf("it asked for %q, want %q", asked, test.want)
			}
		})
	}
}

func TestABucketThatFailsGivesWayToTheProviderAndThatToGuestinfo(t *testing.T) {
	for name, answer := range map[string]func(*offered, http.ResponseWriter, *http.Request){
		"expired":        func(_ *offered, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"a proxy's page": func(_ *offered, w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"one bit changed": func(o *offered, w http.ResponseWriter, _ *http.Request) {
			changed := slices.Clone(o.encrypted)
			changed[1000] ^= 1
			_, _ = w.Write(changed)
		},
		"half, and then nothing": func(o *offered, w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			w.Header().Set("Content-Length", strconv.Itoa(len(o.encrypted)))
			_, _ = w.Write(o.encrypted[:len(o.encrypted)/2])
		},
	} {
		for _, withProvider := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", withProvider), func(t *testing.T) {
				n, o := newNode(t), offer(t, incompressible())
				o.serveFromBucket(t, func(w http.ResponseWriter, r *http.Request) { answer(o, w, r) })
				if withProvider {
					o.serveFromProvider(t)
				}
				process := n.startRestore(o)
				if !withProvider {
					n.sendBatches(o.TransferID, o.plain)
				}
				n.expectRestored(process, o.plain)
				if output, _ := process.Wait(); !strings.Contains(output, "The download failed: bucket: ") || strings.Contains(output, "Signature") {
					t.Errorf("it gives no reason, or shows the URL:\n%s", output)
				}
			})
		}
	}
}

func TestNeitherTheKeyNorAURLIsOnACommandLine(t *testing.T) {
	n, o := newNode(t), offer(t, []byte("snapshot"))
	o.serveFromProvider(t)
	n.CanRestore()
	for _, program := range []string{"curl", "openssl"} {
		n.Spy(program)
	}
	n.expectRestored(n.startRestore(o), o.plain)
	calls := n.Read("calls")
	if !strings.Contains(calls, "openssl enc") || !strings.Contains(calls, "curl ") ||
		strings.Contains(calls, o.Password) || strings.Contains(calls, o.ProviderURL) {
		t.Errorf("the calls were\n%s", calls)
	}
}

func TestAnotherPayloadEndsADownloadAndFindsTheMachineUnchanged(t *testing.T) {
	n, first, second := newNode(t), offer(t, incompressible()), offer(t, []byte("snapshot"))
	first.serveFromBucket(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(first.encrypted[:100000])
		<-r.Context().Done()
	})
	n.Set(map[string]string{"guestinfo.slipway.payload": "first AAAA"})
	process := n.startRestore(first)
	n.Await(func(r guest.Report) bool { return r.Transfer.Route == guest.FromBucket && r.Transfer.Count > 0 })
	n.Set(map[string]string{"guestinfo.slipway.payload": "second AAAA"})
	n.expectFailure(process, "taken over")
	if n.Has("state/founded") || n.Has("state/tried") || n.Has("root/etc/kubernetes") {
		t.Error("it has changed the machine")
	}

	// The agent empties the directory, and a batch of the killed update may still be in guestinfo.
	must.Succeed(t, os.Remove(n.Path("work/bucket.curl")))
	stale, err := guest.Batch{Transfer: first.TransferID, Number: 1, Last: true, Data: []byte("stale")}.Guestinfo(envelopetest.SharedKey().Public)
	must.Succeed(t, err)
	n.Set(stale)
	process = n.startRestore(second)
	n.sendBatches(second.TransferID, second.plain)
	n.expectRestored(process, second.plain)
}

func TestADiskWithoutRoomFailsBeforeTheDownload(t *testing.T) {
	n, o := newNode(t), offer(t, incompressible())
	o.serveFromBucket(t, func(http.ResponseWriter, *http.Request) { t.Error("it began to download") })
	n.Fake("df", "echo heading; echo disk 1000 500 500 50% /")
	n.expectFailure(n.startRestore(o), "raise controlPlane.disk")
}
