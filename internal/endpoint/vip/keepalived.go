// Package vip renders the programs that move a virtual IP address between machines, and the balancer behind one.
package vip

import (
	"bytes"
	_ "embed"
	"net/netip"
	"text/template"

	"github.com/slipway/slipway/internal/config/spec"
)

// Where keepalived's files go.
const (
	KeepalivedConfigFile = "/etc/keepalived/keepalived.conf"
	KeepalivedCheckFile  = "/etc/keepalived/slipway-check"
)

// LeavingAnnotation on a Node makes keepalived give up the address while the API server still answers.
const LeavingAnnotation = "slipway/leaving"

var (
	// KeepalivedCheck succeeds while the node may hold the address.
	//go:embed check.sh
	KeepalivedCheck []byte

	//go:embed keepalived.conf.tmpl
	keepalivedText     string
	keepalivedTemplate = template.Must(template.New("keepalived").Parse(keepalivedText))
)

// KeepalivedConfig renders one machine's configuration. The format has no encoder, so only numbers, parsed
// addresses and the node's name, a DNS label, go in.
func KeepalivedConfig(endpoint spec.Endpoint, node string, address netip.Addr) ([]byte, error) {
	virtual, err := netip.ParseAddr(endpoint.Host)
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = keepalivedTemplate.Execute(&config, struct {
		Check, Node        string
		Address            netip.Addr
		RouterID, Priority int
	}{
		Check:    KeepalivedCheckFile,
		Node:     node,
		Address:  virtual,
		RouterID: endpoint.RouterID(),
		// A backup's priority sets how long it waits. Neighbours get distant ones, so only one steps forward.
		Priority: 40 + int(address.As16()[15])*47%200,
	})
	return config.Bytes(), err
}
