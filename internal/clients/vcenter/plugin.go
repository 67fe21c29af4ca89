package vcenter

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25"

	"github.com/slipway/slipway/internal/clients/home"
	"github.com/slipway/slipway/internal/config/spec"
)

// Pulumi's vSphere plugin takes no CA and no thumbprint, and trusts only the system's authorities. Where those are
// files, Go also reads the directories in SSL_CERT_DIR, and accepts a server's own certificate there.
const (
	trustVariable = "SSL_CERT_DIR"
	trustFolder   = "trust"
	// systemDirectories are those that Go reads without the variable.
	systemDirectories = "/etc/ssl/certs:/etc/pki/tls/certs"
)

// TrustBelow returns the environment variable that makes a run's processes also trust what PreparePlugin puts below a directory.
func TrustBelow(dir string) string {
	return trustVariable + "=" + filepath.Join(dir, home.Directory, trustFolder) +
		string(filepath.ListSeparator) + cmp.Or(os.Getenv(trustVariable), systemDirectories)
}

// PreparePlugin makes the vSphere plugin trust vCenter as the settings do, or says what the user must do for that. It sends no
// credential. It must run before this process first uses the system's authorities, which are read only once.
func PreparePlugin(ctx context.Context, settings spec.VCenter) error {
	if settings.Insecure || settings.Trust == (spec.Trust{}) {
		return nil
	}
	// With no authority at all, the failure shows the certificate.
	shown, isShown := errors.AsType[*tls.CertificateVerificationError](handshake(ctx, settings.Server, x509.NewCertPool()))
	if !isShown || !recognises(settings.Trust, shown.UnverifiedCertificates) {
		// Slipway's own login says what is wrong, and the plugin verifies in any case.
		return nil
	}
	certificate := shown.UnverifiedCertificates[0]
	content := []byte(settings.Trust.CA)
	if settings.Trust.CA == "" {
		content = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
	}
	name := url.QueryEscape(settings.Server) + ".crt"
	directories := filepath.SplitList(os.Getenv(trustVariable))
	if i := slices.IndexFunc(directories, isTrustDirectory); i >= 0 {
		if err := home.Replace(filepath.Join(directories[i], name), content); err != nil {
			return err
		}
	}
	failure, refused := errors.AsType[*tls.CertificateVerificationError](handshake(ctx, settings.Server, nil))
	if !refused {
		return nil
	}
	if problem, lasting := certificateFlaw(certificate, settings); lasting {
		return problem
	}
	remedy, err := trustRemedy(runtime.GOOS, func() (string, error) { return home.Write(content, trustFolder, name) })
	return cmp.Or[error](err, spec.Problem{
		Field: "vcenter",
		Message: "the vSphere plugin takes no CA and no thumbprint, and cannot verify vCenter with this machine's authorities (" +
			failure.Err.Error() + ")",
		Remedy: remedy,
	})
}

func isTrustDirectory(dir string) bool {
	return strings.HasSuffix(filepath.Clean(dir), filepath.Join(home.Directory, trustFolder))
}

// handshake connects as the plugin would, through the same proxy. Nil roots are the system's.
func handshake(ctx context.Context, server string, roots *x509.CertPool) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	transport := newTransport(spec.VCenter{Server: server})
	defer transport.CloseIdleConnections()
	transport.DefaultTransport().TLSClientConfig.RootCAs = roots
	_, err := vim25.NewClient(ctx, transport)
	return err
}

// recognises checks a chain against the CA or the thumbprint. The connection that follows checks the server's name.
func recognises(trust spec.Trust, chain []*x509.Certificate) bool {
	if trust.CA == "" {
		long, short := sha256.Sum256(chain[0].Raw), sha1.Sum(chain[0].Raw)
		return bytes.Equal(trust.Digest(), long[:]) || bytes.Equal(trust.Digest(), short[:])
	}
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	options.Roots.AppendCertsFromPEM([]byte(trust.CA))
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err == nil
}

// certificateFlaw finds a wrong name or an expiry. A thumbprint overlooks both, but the plugin would refuse them
// even for a trusted certificate.
func certificateFlaw(certificate *x509.Certificate, settings spec.VCenter) (spec.Problem, bool) {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), DNSName: spec.HostOf(settings.Server)}
	options.Roots.AddCert(certificate)
	_, err := certificate.Verify(options)
	if err == nil {
		return spec.Problem{}, false
	}
	remedy := "have vCenter's certificate issued anew"
	names := slices.Clone(certificate.DNSNames)
	for _, address := range certificate.IPAddresses {
		names = append(names, address.String())
	}
	if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed && len(names) > 0 {
		remedy = "set it to a name in the certificate: " + strings.Join(names, ", ")
	}
	return spec.Problem{
		Field: spec.ServerField, Message: "the vSphere plugin cannot verify vCenter (" + err.Error() + ")",
		Remedy: remedy + "; or, to let the plugin send the password unverified, set " + spec.InsecureField + " to true",
	}, true
}

// trustRemedy saves the certificate where the system's store has to be given it.
func trustRemedy(system string, save func() (file string, err error)) (string, error) {
	command := map[string]string{"darwin": "security add-trusted-cert -p ssl", "windows": "certutil -user -addstore Root"}[system]
	if command == "" {
		const step = "run `export %[1]s=\"$HOME/%[2]s/%[3]s:${%[1]s:-%[4]s}\"`, " +
			"and Slipway keeps vCenter's certificate there; or use the slipway command, which does so itself"
		return fmt.Sprintf(step, trustVariable, home.Directory, trustFolder, systemDirectories), nil
	}
	file, err := save()
	return "add the certificate to this machine's store: `" + command + ` "` + file + "\"`", err
}
