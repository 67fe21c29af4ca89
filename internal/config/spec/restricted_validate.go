package spec

import (
	"crypto/x509"
	"encoding/pem"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpproxy"
)

var (
	registryHost    = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?$`)
	imageRepository = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*$`)
)

func (k *checker) restricted(c Cluster) {
	if c.Proxy != nil {
		k.proxy(*c.Proxy)
	}
	for i, certificate := range c.TrustedCAs {
		k.authority(k.entry("trustedCAs", i), certificate)
	}
	if c.ImageRepository != "" && !imageRepository.MatchString(c.ImageRepository) {
		k.fail("imageRepository", "is not a registry's host and path", "write it like registry.example.test/kubernetes, with no scheme and no tag")
	}
	for _, host := range slices.Sorted(maps.Keys(c.Registries)) {
		k.registry(child("registries", host), host, c.Registries[host])
	}
}

// webURL never shows the text, which may hold a password.
func (k *checker) webURL(field, text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || strings.ContainsFunc(text, unicode.IsControl) || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		k.fail(field, "is not an http or https URL", "write it on one line, like https://host.example.test:8443, with a password's special characters percent-encoded")
		return nil, false
	}
	return u, true
}

func (k *checker) proxy(p Proxy) {
	if p.Secure() == "" && k.sound("proxy") {
		k.fail("proxy.http", "is required", "give the proxy's URL, such as http://proxy.example.test:3128")
	}
	for _, setting := range []struct {
		field string
		text  Text
	}{{"proxy.http", p.HTTP}, {"proxy.https", p.HTTPS}} {
		if setting.text == "" {
			continue
		}
		// A / ? or # in a password ends the host early, and the rest then looks like a path.
		if u, ok := k.webURL(setting.field, string(setting.text)); ok && (strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "") {
			k.fail(setting.field, "has more than a scheme, credentials, a host and a port", "remove the rest, and percent-encode any / ? or # in the password")
		}
	}
	for i, entry := range p.NoProxy {
		if err := checkNoProxy(entry); err != nil {
			k.failWith(k.entry("proxy.noProxy", i), err)
		}
	}
}

func (c Cluster) isProxied(source string) bool {
	target, err := url.Parse(source)
	if err != nil {
		return false
	}
	config := httpproxy.Config{HTTPProxy: string(c.Proxy.HTTP), HTTPSProxy: string(c.Proxy.Secure()), NoProxy: strings.Join(c.NoProxy(), ",")}
	proxy, _ := config.ProxyFunc()(target)
	return proxy != nil
}

func (k *checker) authority(field, certificate string) {
	switch {
	case strings.Contains(certificate, "PRIVATE KEY"):
		k.fail(field, "holds a private key", "give only the certificate, and replace the key if this file was shared")
	case !x509.NewCertPool().AppendCertsFromPEM([]byte(certificate)):
		k.fail(field, "is not a PEM certificate", "paste the text from -----BEGIN CERTIFICATE----- on, as an indented block after |")
	case countCertificates(certificate) != strings.Count(certificate, "-----BEGIN"):
		k.fail(field, "has a block that is damaged, or is no certificate", "paste each certificate whole, and nothing else")
	}
}

func countCertificates(bundle string) (n int) {
	for block, rest := pem.Decode([]byte(bundle)); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil {
			n++
		}
	}
	return n
}

func (k *checker) registry(path, host string, r Registry) {
	if !registryHost.MatchString(host) {
		k.conflict(path, "is not a registry's host", "write it as it stands in an image's name, such as docker.io or registry.example.test:5000")
	}
	if r == (Registry{}) && k.sound(path) {
		k.conflict(path, "has no setting", "give it a mirror, credentials or a ca")
	}
	if r.Mirror != "" {
		switch u, ok := k.webURL(path+".mirror", r.Mirror); {
		case !ok:
		case u.User != nil || u.RawQuery != "" || u.Fragment != "":
			k.fail(path+".mirror", "has credentials, a query or a fragment", "move credentials to username and password, and remove the rest")
		case u.Scheme == "http" && (r.Password != "" || r.CA != ""):
			k.fail(path+".mirror", "is not https, which a password and a ca need", "use https")
		}
	}
	if (r.Username == "") != (r.Password == "") && k.sound(path+".username") {
		k.conflict(path, "has only one of username and password", "give both, the password with `pulumi config set --path --secret`")
	}
	if strings.Contains(r.Username, ":") {
		k.fail(path+".username", "holds a colon, which basic authentication cannot carry", "use another account")
	}
	k.encodable(path+".password", r.Password)
	if r.CA != "" {
		k.authority(path+".ca", r.CA)
	}
}
