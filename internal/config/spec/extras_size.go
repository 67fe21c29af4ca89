package spec

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

const (
	// maxCargo is what guestinfo leaves for the user's part of a payload, compressed, beside the keys and scripts.
	maxCargo = 26 << 10
	// entryCost is what a file's header takes once it is compressed.
	entryCost = 24
)

// cargo is what of the spec travels in one machine's payload, by field.
type cargo struct {
	parts map[string][]byte
	files int
}

func load[T any](c *cargo, field string, value T, files int) {
	c.parts[field], _ = json.Marshal(value) // What cannot be encoded is refused elsewhere.
	c.files += files
}

func (c *cargo) loadExtras(parent string, e Extras) {
	load(c, child(parent, "files"), e.Files, len(e.Files))
	load(c, child(parent, "preKubeadmCommands"), e.PreKubeadmCommands, len(e.PreKubeadmCommands))
	load(c, child(parent, "postKubeadmCommands"), e.PostKubeadmCommands, len(e.PostKubeadmCommands))
	load(c, child(parent, "kubelet"), e.Kubelet, 0)
}

// extrasFit blames the cluster where it can, so that all pools share one problem.
func (k *checker) extrasFit(c Cluster, pools []Pool) {
	shared := cargo{parts: map[string][]byte{}}
	shared.loadExtras("", c.Extras)
	load(&shared, "proxy", c.Proxy, 0)
	load(&shared, "trustedCAs", c.TrustedCAs, len(c.TrustedCAs))
	load(&shared, "registries", c.Registries, 2*len(c.Registries))
	if !k.fits(shared, cargo{}) {
		return
	}
	for _, p := range pools {
		own := cargo{parts: map[string][]byte{}}
		own.loadExtras(p.Field, c.own(p).Extras)
		cp := c.ControlPlane
		if p.IsControlPlane() {
			load(&own, p.Field+".apiServer", cp.APIServer, 0)
			load(&own, p.Field+".controllerManager", cp.ControllerManager, 0)
			load(&own, p.Field+".scheduler", cp.Scheduler, 0)
			load(&own, p.Field+".etcd", cp.Etcd, 0)
			load(&own, p.Field+".audit", cp.Audit, 0)
			load(&own, p.Field+".oidc", cp.OIDC, 0)
		}
		k.fits(own, shared)
	}
}

// fits checks the size of both together, and names the largest part of own.
func (k *checker) fits(own, shared cargo) bool {
	var data []byte
	largest := ""
	for _, field := range slices.Sorted(maps.Keys(own.parts)) {
		data = append(data, own.parts[field]...)
		if len(own.parts[field]) > len(own.parts[largest]) {
			largest = field
		}
	}
	for _, field := range slices.Sorted(maps.Keys(shared.parts)) {
		data = append(data, shared.parts[field]...)
	}
	headers := entryCost * (own.files + shared.files)
	if len(data)+headers < maxCargo/2 {
		return true
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // A buffer takes every write.
	_ = w.Close()
	if packed.Len()+headers <= maxCargo {
		return true
	}
	k.conflict(largest, fmt.Sprintf("a node's files, commands, arguments and certificates take %d KiB after gzip, and guestinfo has room for %d",
		(packed.Len()+headers+1023)>>10, maxCargo>>10), "put large files in the template, or fetch them in a command")
	return false
}
