package autoscaler

import (
	"crypto/tls"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/slipway/slipway/internal/bootstrap/pki"
	"github.com/slipway/slipway/internal/testutil/must"
	"github.com/slipway/slipway/internal/watch/autoscaler/externalgrpc"
)

func TestOnlyLoopbackDoesWithoutMutualTLS(t *testing.T) {
	// Each is refused before a port is opened.
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, err := Listen(Options{Address: address})
		must.Fail(t, err, "not on loopback", "--autoscaler-client-ca")
	}
	_, err := Listen(Options{Address: "127.0.0.1:0", CertFile: "cert", KeyFile: "key"})
	must.Fail(t, err, "all three")
	_, err = Listen(Options{Address: "8086"})
	must.Fail(t, err, "a host and a port")
}

func TestMutualTLSWithRenewedFiles(t *testing.T) {
	identity, err := pki.NewIdentity(time.Now())
	must.Succeed(t, err)
	first, second := identity.Kubernetes, identity.Etcd
	dir, options := t.TempDir(), newSite(t, autoscaled(general, 0, 3)).options()
	options.CertFile, options.KeyFile, options.ClientCAFile = filepath.Join(dir, "crt"), filepath.Join(dir, "key"), filepath.Join(dir, "ca")
	write := func(path, text string) { must.Succeed(t, os.WriteFile(path, []byte(text), 0o600)) }
	renew := func(authority pki.Pair) {
		server, err := authority.IssueKubelet("watcher", []netip.Addr{netip.MustParseAddr("127.0.0.1")}, time.Now())
		must.Succeed(t, err)
		write(options.CertFile, server.Certificate)
		write(options.KeyFile, server.Key)
		write(options.ClientCAFile, authority.Certificate)
	}
	_, err = Listen(options)
	must.Fail(t, err, "--autoscaler-cert", "no such file")
	renew(first)
	write(options.ClientCAFile, "none")
	_, err = Listen(options)
	must.Fail(t, err, "--autoscaler-client-ca", "no certificate")

	renew(first)
	address := serve(t, options)
	call := func(transport credentials.TransportCredentials) error {
		_, err := externalgrpc.NewCloudProviderClient(dial(t, address, transport)).Refresh(t.Context(), &externalgrpc.Empty{})
		return err
	}
	as := func(trusted, issuer pki.Pair) credentials.TransportCredentials {
		client, err := issuer.IssueClient("cluster-autoscaler", "", time.Now(), time.Hour)
		must.Succeed(t, err)
		certificate, err := client.TLS()
		must.Succeed(t, err)
		present := func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &certificate, nil }
		return credentials.NewTLS(&tls.Config{RootCAs: trusted.Pool(), GetClientCertificate: present})
	}
	must.Succeed(t, call(as(first, first)))
	wantCode(t, call(as(first, second)), codes.Unavailable)
	wantCode(t, call(credentials.NewTLS(&tls.Config{RootCAs: first.Pool()})), codes.Unavailable)
	wantCode(t, call(insecure.NewCredentials()), codes.Unavailable)

	write(options.KeyFile, "")
	must.Succeed(t, call(as(first, first)))
	renew(second)
	must.Succeed(t, call(as(second, second)))
	wantCode(t, call(as(second, first)), codes.Unavailable)
}

func TestAddresses(t *testing.T) {
	got, err := Addresses([]string{"[::1]:8086"}, []string{"prod"})
	must.Succeed(t, err)
	if !maps.Equal(got, map[string]string{"prod": "[::1]:8086"}) {
		t.Errorf("got %v", got)
	}
	stacks := []string{"prod", "test", "dev"}
	got, err = Addresses([]string{"prod=127.0.0.1:8086", "dev=:8087"}, stacks)
	must.Succeed(t, err)
	if !maps.Equal(got, map[string]string{"prod": "127.0.0.1:8086", "dev": ":8087"}) {
		t.Errorf("got %v", got)
	}
	for values, want := range map[string]string{
		"127.0.0.1:8086":  "STACK=127.0.0.1:8086",
		"stage=:1":        "prod, test, dev",
		"prod=:1 prod=:2": "twice",
		"prod=8086":       "no host and port",
		"prod=localhost:": "no host and port",
	} {
		_, err := Addresses(strings.Fields(values), stacks)
		must.Fail(t, err, want)
	}
}

func FuzzAddresses(f *testing.F) {
	f.Add("prod=127.0.0.1:8086")
	f.Add("=[::1]:=")
	f.Fuzz(func(t *testing.T, value string) {
		addresses, err := Addresses([]string{value}, []string{"prod"})
		if address := addresses["prod"]; err == nil && (address == "" || !strings.HasSuffix(value, address)) {
			t.Errorf("%q gives %v", value, addresses)
		}
	})
}
