package charts

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Serve answers HTTPS until the listener is closed. It returns at once, with the certificate to trust in PEM.
// Cilium's repository is a directory, which WriteCilium may fill at any time.
func Serve(listener net.Listener, cilium string) ([]byte, error) {
	mux := http.NewServeMux()
	mux.Handle("GET "+ciliumHost+"/", http.FileServer(http.Dir(cilium)))
	for _, r := range repositories {
		if err := r.route(mux); err != nil {
			return nil, fmt.Errorf("publish the chart %s: %w", r.chart, err)
		}
	}
	certificate, err := selfSigned()
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler:           mux,
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}},
		ReadHeaderTimeout: time.Minute,
	}
	go func() { _ = server.ServeTLS(listener, "", "") }() // ends with the listener
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}), nil
}

// selfSigned makes a certificate whose key never leaves this process.
func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "The lab's chart repositories"},
		DNSNames: Hosts(),
		NotAfter: time.Now().AddDate(1, 0, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
