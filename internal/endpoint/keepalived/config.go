package keepalived

import (
	"bytes"
	_ "embed"
	"net/netip"
	"text/template"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/endpoint/base"
)

const (
	configFile = "/etc/keepalived/keepalived.conf"
	checkFile  = "/etc/keepalived/slipway-check"
)

var (
	// nodeCheck succeeds while the node may hold the address.
	//go:embed check.sh
	nodeCheck []byte

	//go:embed keepalived.conf.tmpl
	configText     string
	configTemplate = template.Must(template.New("keepalived").Parse(configText))
)

// Files are one machine's configuration, and the script that succeeds while it may hold the address.
func Files(endpoint spec.Endpoint, name string, address netip.Addr, check []byte) ([]base.File, error) {
	config, err := render(endpoint, name, address)
	return []base.File{{Path: configFile, Mode: 0o644, Content: config}, {Path: checkFile, Mode: 0o755, Content: check}}, err
}

// render returns one machine's configuration. The format has no encoder, so only numbers, parsed
// addresses and the node's name, a DNS label, go in.
func render(endpoint spec.Endpoint, node string, address netip.Addr) ([]byte, error) {
	virtual, err := netip.ParseAddr(endpoint.Host)
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = configTemplate.Execute(&config, struct {
		Check, Node        string
		Address            netip.Addr
		RouterID, Priority int
	}{
		Check:    checkFile,
		Node:     node,
		Address:  virtual,
		RouterID: endpoint.RouterID(),
		// A backup's priority sets how long it waits. Neighbours get distant ones, so only one steps forward.
		Priority: 40 + int(address.As16()[15])*47%200,
	})
	return config.Bytes(), err
}
