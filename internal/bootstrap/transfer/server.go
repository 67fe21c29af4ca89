package transfer

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// ListenToward listens on a free port of the one local address from which this machine reaches a node.
func ListenToward(node netip.Addr) (net.Listener, error) {
	// Connecting a UDP socket only looks the route up. It sends nothing.
	const discardPort = 9
	route, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(node, discardPort)))
	if err != nil {
		return nil, err
	}
	host, _, err := net.SplitHostPort(route.LocalAddr().String())
	if err := errors.Join(err, route.Close()); err != nil {
		return nil, err
	}
	return net.Listen("tcp", net.JoinHostPort(host, "0"))
}

// Server serves one file, at a random path.
type Server struct {
	URL    string
	path   string
	size   int64
	open   Opener
	server *http.Server
}

// Serve runs until Close. It speaks plain HTTP, so the content must be encrypted.
func Serve(listener net.Listener, size int64, content Opener) *Server {
	s := &Server{path: "/" + rand.Text(), size: size, open: content}
	s.URL = (&url.URL{Scheme: "http", Host: listener.Addr().String(), Path: s.path}).String()
	s.server = &http.Server{Handler: http.HandlerFunc(s.answer), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 10 * time.Second}
	// A guest that gets no answer goes on to guestinfo.
	go func() { _ = s.server.Serve(listener) }()
	return s
}

// Close also ends the downloads that are under way.
func (s *Server) Close() error { return s.server.Close() }

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(s.path)) != 1 {
		http.NotFound(w, r)
		return
	}
	start := resumesAt(r.Header.Get("Range"), s.size)
	content, err := s.open()
	if err == nil {
		defer func() { _ = content.Close() }()
		_, err = io.CopyN(io.Discard, content, start)
	}
	if err != nil {
		http.Error(w, "the snapshot cannot be read", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.FormatInt(s.size-start, 10))
	if start > 0 {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, s.size-1, s.size))
		w.WriteHeader(http.StatusPartialContent)
	}
	// After a failure the guest finds the answer short, and asks for the rest.
	_, _ = io.Copy(w, content)
}

// resumesAt reads the range that curl sends to resume. HTTP lets a server answer any other with the whole file.
func resumesAt(header string, size int64) int64 {
	rest, inBytes := strings.CutPrefix(header, "bytes=")
	number, toEnd := strings.CutSuffix(rest, "-")
	start, err := strconv.ParseInt(number, 10, 64)
	if !inBytes || !toEnd || err != nil || start < 0 || start >= size {
		return 0
	}
	return start
}
