package vip

import (
	"bytes"
	_ "embed"
	"net/netip"
	"text/template"

	"github.com/slipway/slipway/internal/config/spec"
)

// A balancer's files.
const (
	HAProxyConfigFile    = "/etc/haproxy/haproxy.cfg"
	HAProxyAuthorityFile = "/etc/haproxy/kubernetes-ca.crt"
	// HAProxyCheck takes the place of KeepalivedCheck.
	HAProxyCheck = "#!/bin/sh\nexec systemctl is-active --quiet haproxy\n"

	KeepalivedOrderFile = "/etc/systemd/system/keepalived.service.d/slipway.conf"
	// KeepalivedOrder makes a shutdown hand the address over while HAProxy still serves.
	KeepalivedOrder = "[Unit]\nAfter=haproxy.service\n"
)

// WithdrawnPath, followed by a control plane's address, answers 404 while that one is about to leave, and
// otherwise 403.
const WithdrawnPath = "/slipway/withdrawn/"

var (
	//go:embed haproxy.cfg.tmpl
	haproxyText     string
	haproxyTemplate = template.Must(template.New("haproxy").Parse(haproxyText))
)

// HAProxyConfig renders a balancer's configuration. Only numbers and parsed addresses go in.
func HAProxyConfig(endpoint spec.Endpoint, backends []netip.Addr) ([]byte, error) {
	var config bytes.Buffer
	err := haproxyTemplate.Execute(&config, struct {
		Port, BackendPort    int
		Backends             []netip.Addr
		Authority, Withdrawn string
	}{endpoint.Port, spec.APIServerPort, backends, HAProxyAuthorityFile, WithdrawnPath})
	return config.Bytes(), err
}
