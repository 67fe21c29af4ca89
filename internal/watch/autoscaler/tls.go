package autoscaler

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"sync/atomic"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

const tlsFlags = "--autoscaler-cert, --autoscaler-key and --autoscaler-client-ca"

func (o Options) transport(loopback bool) (credentials.TransportCredentials, error) {
	switch none := o.CertFile == "" && o.KeyFile == "" && o.ClientCAFile == ""; {
	case none && loopback:
		return insecure.NewCredentials(), nil
	case none:
		return nil, fmt.Errorf("--autoscaler %s is not on loopback, and whoever reaches it can add and remove nodes; "+
			"give %s, or listen on 127.0.0.1", o.Address, tlsFlags)
	case o.CertFile == "" || o.KeyFile == "" || o.ClientCAFile == "":
		return nil, errors.New("mutual TLS takes all three of " + tlsFlags)
	}
	first, err := o.readTLS()
	if err != nil {
		return nil, err
	}
	var last atomic.Pointer[tls.Config]
	last.Store(first)
	// The files are read for each connection. In the middle of a renewal they may not match, and then the last ones serve.
	reread := func(*tls.ClientHelloInfo) (*tls.Config, error) {
		config, err := o.readTLS()
		if err != nil {
			o.Log.Warn("still using the earlier certificates for the autoscaler", "error", err)
			return last.Load(), nil
		}
		last.Store(config)
		return config, nil
	}
	return credentials.NewTLS(&tls.Config{GetConfigForClient: reread, MinVersion: tls.VersionTLS12}), nil
}

func (o Options) readTLS() (*tls.Config, error) {
	certificate, err := tls.LoadX509KeyPair(o.CertFile, o.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("--autoscaler-cert and --autoscaler-key: %w", err)
	}
	authorities, err := os.ReadFile(o.ClientCAFile)
	if err != nil {
		return nil, fmt.Errorf("--autoscaler-client-ca: %w", err)
	}
	clients := x509.NewCertPool()
	if !clients.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--autoscaler-client-ca: %s holds no certificate in PEM", o.ClientCAFile)
	}
	return &tls.Config{
		Certificates: []tls.Certificate{certificate},
		ClientCAs:    clients,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		MinVersion:   tls.VersionTLS12,
	}, nil
}
