// Package relay lets Pulumi's Kubernetes plugin reach a cluster without holding a credential of it. The plugin copies
// its kubeconfig to a temporary file that it never removes, and logs it. So it is given one that leads to a server on
// loopback, with a token that is worth nothing once that server's process has ended, however it ended.
package relay

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"
)

// server passes requests on to one cluster.
type server struct {
	*http.Server
	cluster clientapi.Cluster
	user    clientapi.AuthInfo
	// namespace is the default of the kubeconfig that it stands in for.
	namespace string
}

func serve(kubeconfig string) (*server, error) {
	loaded, err := clientcmd.NewClientConfigFromBytes([]byte(kubeconfig))
	if err != nil {
		return nil, errUnreadable
	}
	config, err := loaded.ClientConfig()
	if err != nil {
		return nil, errUnreadable
	}
	namespace, _, err := loaded.Namespace()
	if err != nil {
		return nil, errUnreadable
	}
	onward, err := proxyTo(config)
	if err != nil {
		return nil, err
	}
	certificate, authority, err := loopbackCertificate()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback.String(), "0"))
	if err != nil {
		return nil, err
	}
	s := &server{
		cluster:   clientapi.Cluster{Server: "https://" + listener.Addr().String(), CertificateAuthorityData: authority},
		user:      clientapi.AuthInfo{Token: rand.Text()},
		namespace: namespace,
	}
	s.Server = &http.Server{
		Handler:           requireToken(s.user.Token, onward),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          silent,
	}
	// It ends only when it is closed.
	go func() { _ = s.ServeTLS(listener, "", "") }()
	return s, nil
}

// errUnreadable wraps no cause, since that could quote a key.
var errUnreadable = errors.New(
	"the kubeconfig cannot be read, or names a file that this machine lacks; give the output of `kubectl config view --minify --flatten`")

// silent keeps ended watches out of Pulumi's output, which shows all that a provider prints.
var silent = log.New(io.Discard, "", 0)

func proxyTo(config *rest.Config) (http.Handler, error) {
	target, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, errUnreadable
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Authorization")
		},
		Transport: transport,
		// A watch's events must not wait in a buffer.
		FlushInterval: -1,
		ErrorLog:      silent,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			// With no relay between, a client would repeat a read whose connection broke.
			if r.Method == http.MethodGet &&
				(utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)) {
				w.Header().Set("Retry-After", "1")
			}
			fail(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable,
				fmt.Sprintf("%s does not answer: %v", target.Host, err))
		},
	}, nil
}

// requireToken keeps the machine's other users out.
func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			fail(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "this is not the token of Slipway's relay")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// fail answers as an API server would, so that the client shows the message.
func fail(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	// A client that has gone needs no answer.
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	})
}
