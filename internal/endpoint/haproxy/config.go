package haproxy

import (
	"bytes"
	_ "embed"
	"net/netip"
	"text/template"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/base"
)

// ConfigFile is HAProxy's.
const ConfigFile = "/etc/haproxy/haproxy.cfg"

const (
	authorityFile = "/etc/haproxy/kubernetes-ca.crt"
	// check lets a balancer hold the address while HAProxy runs.
	check = "#!/bin/sh\nexec systemctl is-active --quiet haproxy\n"

	orderFile = "/etc/systemd/system/keepalived.service.d/slipway.conf"
	// order makes a shutdown hand the address over while HAProxy still serves.
	order = "[Unit]\nAfter=haproxy.service\n"
)

var (
	//go:embed haproxy.cfg.tmpl
	configText     string
	configTemplate = template.Must(template.New("haproxy").Parse(configText))
)

// render returns a balancer's configuration. Only numbers and parsed addresses go in.
func render(endpoint spec.Endpoint, backends []netip.Addr) ([]byte, error) {
	var config bytes.Buffer
	err := configTemplate.Execute(&config, struct {
		Port, BackendPort    int
		Backends             []netip.Addr
		Authority, Withdrawn string
	}{endpoint.Port, spec.APIServerPort, backends, authorityFile, base.WithdrawnPath})
	return config.Bytes(), err
}
