package vcenter

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// listener serves the API and can be away for a while.
type listener struct {
	address     string
	handler     http.Handler
	certificate atomic.Pointer[tls.Certificate]

	mu     sync.Mutex
	socket io.Closer
	server *http.Server
	back   *time.Timer
}

func (l *listener) open() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server != nil {
		return nil
	}
	socket, err := tls.Listen("tcp", l.address, &tls.Config{
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return l.certificate.Load(), nil },
	})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: l.handler, ReadHeaderTimeout: time.Minute}
	l.server = server
	go func() {
		if err := server.Serve(socket); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, net.ErrClosed) {
			log.Printf("vCenter stopped serving: %v", err)
		}
	}()
	l.socket = socket
	return nil
}

// close drops every connection and refuses new ones.
func (l *listener) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.back != nil {
		l.back.Stop()
	}
	if l.server != nil {
		_ = l.socket.Close() // the server would miss a socket that it has not begun to serve
		_ = l.server.Close()
		l.server = nil
	}
}

// Away takes the API off the network for d, in place of any earlier absence. Sessions and guests live on.
func (v *VCenter) Away(d time.Duration) error {
	l := v.listener
	l.close()
	if d <= 0 {
		return l.open()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.back = time.AfterFunc(d, func() {
		if err := l.open(); err != nil {
			log.Printf("vCenter cannot come back: %v", err)
		}
	})
	return nil
}
