package transfer

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/slipway/slipway/internal/bootstrap/guest"
	"github.com/slipway/slipway/internal/testutil/must"
)

func TestTheServerAnswersOnlyAtItsPathAndResumes(t *testing.T) {
	const content = "0123456789"
	listener, err := ListenToward(netip.MustParseAddr("127.0.0.1"))
	must.Succeed(t, err)
	server := Serve(listener, int64(len(content)), func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil })
	defer func() { must.Succeed(t, server.Close()) }()
	if !strings.HasPrefix(server.URL, "http://127.0.0.1:") {
		t.Fatalf("it listens at %s", server.URL)
	}
	for _, test := range []struct {
		url, part string
		status    int
		want      string
	}{
		{server.URL, "", http.StatusOK, content},
		{server.URL, "bytes=7-", http.StatusPartialContent, "789"},
		{server.URL, "bytes=70-", http.StatusOK, content},
		{server.URL[:len(server.URL)-1], "", http.StatusNotFound, "404 page not found\n"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, test.url, nil)
		must.Succeed(t, err)
		request.Header.Set("Range", test.part)
		response, err := http.DefaultClient.Do(request)
		must.Succeed(t, err)
		got, err := io.ReadAll(response.Body)
		must.Succeed(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode != test.status || string(got) != test.want {
			t.Errorf("%+v: got %d %q", test, response.StatusCode, got)
		}
	}
}

func FuzzResumesAt(f *testing.F) {
	for _, seed := range []string{"", "bytes=5-", "bytes=-5", "bytes=-5-", "bytes=1-2,4-", "bytes=10-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, header string) {
		if start := resumesAt(header, 10); start < 0 || start >= 10 {
			t.Errorf("%q starts at %d", header, start)
		}
	})
}

func TestBatchesAddUpToTheSnapshotAndReadLittleAhead(t *testing.T) {
	for _, size := range []int{0, 64 << 10, guest.BatchSize, 3*guest.BatchSize + 1} {
		snapshot := make([]byte, size)
		_, _ = rand.Read(snapshot) // It never fails.
		var sent bytes.Buffer
		for b := NewBatches("id", bytes.NewReader(snapshot)); !b.Current.Last; {
			must.Succeed(t, b.Next())
			sent.Write(b.Current.Data)
			if n := len(b.Current.Data); n == 0 || n > guest.BatchSize || int(b.Read) > sent.Len()+guest.BatchSize {
				t.Fatalf("of %d bytes, batch %d has %d, and %d were read", size, b.Current.Number, n, b.Read)
			}
		}
		unzipper, err := gzip.NewReader(&sent)
		must.Succeed(t, err)
		if got, err := io.ReadAll(unzipper); err != nil || !bytes.Equal(got, snapshot) {
			t.Errorf("%d bytes come out as %d: %v", size, len(got), err)
		}
	}
}

func TestAFailureToReadIsNotTakenForTheEnd(t *testing.T) {
	must.Fail(t, NewBatches("id", iotest.ErrReader(errors.New("damaged"))).Next(), "damaged")
}
